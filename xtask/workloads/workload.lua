-- Exercises each part of the interpreter, and prints results that depend on all of the work.

local seed = 1
local function random(limit)
  seed = (seed * 1103515245 + 12345) & 0x7fffffff
  return (seed >> 8) % limit + 1
end

local function checksum(text)
  local sum = 0
  for i = 1, #text do sum = (sum * 31 + text:byte(i)) & 0xffffffff end
  return ("%08x"):format(sum)
end

local function words(count)
  local syllables, list = { "ka", "lo", "mi", "ren", "tu", "sha", "ve", "or" }, {}
  for i = 1, count do
    local word = ""
    for _ = 1, random(4) do word = word .. syllables[random(#syllables)] end
    list[i] = word
  end
  return list
end

local function section(name, body) print(name, body()) end

section("arithmetic", function()
  local integer, float = 0, 0.0
  for i = 1, 100000 do
    integer = (integer ~ i << 7) + i // 3 - i % 11 + (~i >> 60)
    float = float + math.sqrt(i) / (i + 0.5) - (i % 2.5) ^ 2
  end
  return integer, ("%.4f"):format(float), math.floor(-3.5), math.tointeger(2 ^ 40), 7 // 0.0
end)

section("tables", function()
  local composite, primes = {}, {}
  for n = 2, 60000 do
    if not composite[n] then
      primes[#primes + 1] = n
      for multiple = n * n, 60000, n do composite[multiple] = true end
    end
  end
  for _ = 1, 100 do table.insert(primes, random(#primes), table.remove(primes, random(#primes))) end
  local total = 0
  for key in pairs(composite) do total = total + key end
  return #primes, total, checksum(table.concat(table.move(primes, 1, 2000, 1, {}), ","))
end)

section("sorting", function()
  local numbers, names = {}, words(5000)
  for i = 1, 20000 do numbers[i] = random(1000000) end
  table.sort(numbers, function(a, b) return a > b end)
  table.sort(names)
  return checksum(table.concat(numbers, " ")), checksum(table.concat(names, " "))
end)

section("strings", function()
  local parts = {}
  for i, word in ipairs(words(3000)) do
    local packed = string.pack("<i4s1d", -i, word, i / 8)
    local number, text, fraction = string.unpack("<i4s1d", packed)
    parts[i] = ("%5d %q %g %s"):format(number, text:upper():reverse(), fraction, utf8.char(i + 200))
  end
  local text = table.concat(parts, "\n")
  return checksum(text), utf8.len(text), ("ab"):rep(3, "-"), tonumber("0x1p4"), tonumber("zz", 36)
end)

section("patterns", function()
  local text, counts, distinct = table.concat(words(10000), " "), {}, 0
  for word in text:gmatch("%a+") do
    if not counts[word] then distinct = distinct + 1 end
    counts[word] = (counts[word] or 0) + 1
  end
  local swapped, swaps = text:gsub("(%f[%a]k%a-) (%a+)", "%2 (%1)")
  return distinct, swaps, checksum((swapped:gsub("%b()", string.upper):gsub("%l+", counts))),
      text:find("(%l%l)%1")
end)

section("closures", function()
  local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
  local function sum(total, first, ...)
    if not first then return total end
    return sum(total + first, ...)
  end
  local counters, total = {}, 0
  for i = 1, 200 do
    local count = i
    counters[i] = function(step) count = count + step; return count end
  end
  for i = 1, 20000 do total = total + counters[random(200)](i % 7) end
  return fibonacci(23), total, sum(0, string.byte(("varargs"):rep(20), 1, -1))
end)

section("metatables", function()
  local Point = {}
  local function point(x, y) return setmetatable({ x = x, y = y }, Point) end
  Point.__index = { norm = function(p) return p.x * p.x + p.y * p.y end }
  Point.__add = function(a, b) return point(a.x + b.x, a.y + b.y) end
  Point.__lt = function(a, b) return a:norm() < b:norm() end
  Point.__tostring = function(p) return "(" .. p.x .. ", " .. p.y .. ")" end
  local walker, farthest = point(0, 0), point(0, 0)
  for _ = 1, 20000 do
    walker = walker + point(random(3) - 2, random(3) - 2)
    if farthest < walker then farthest = walker end
  end
  return walker, farthest
end)

section("coroutines", function()
  local function permute(list, n)
    if n <= 1 then return coroutine.yield(list) end
    for i = 1, n do
      list[n], list[i] = list[i], list[n]
      permute(list, n - 1)
      list[n], list[i] = list[i], list[n]
    end
  end
  local seen = {}
  for list in coroutine.wrap(function() permute({ 1, 2, 3, 4, 5, 6, 7 }, 7) end) do
    seen[#seen + 1] = table.concat(list)
  end
  return #seen, checksum(table.concat(seen)), coroutine.resume(coroutine.create(error), "stop")
end)

section("errors", function()
  local faults = {
    function(x) return x + {} end,
    function(x) return x.field.missing end,
    function(x) return x // 0 end,
    function(x) error("number " .. x) end,
    function(x) return assert(load("return " .. x .. " +* 1")) end,
  }
  local messages, closed = {}, 0
  for i = 1, 2000 do
    local _ <close> = setmetatable({}, { __close = function() closed = closed + 1 end })
    messages[i] = select(2, xpcall(faults[i % #faults + 1], string.upper, i))
  end
  return closed, checksum(table.concat(messages)), messages[1]
end)

section("compiler", function()
  local total = 0
  for i = 1, 500 do
    local source = ([[
      local t, n = { %d, x = 1.5, "s" }, ...
      ::again:: n = n - 1
      while n %% 5 ~= 0 and not (n < 0 or t.y) do t[1], n = t[1] + (n & %d), n - 1 end
      repeat t[1] = t[1] + #t until t[1] %% 2 == 1 or true
      if n > 0 then goto again end
      return t[1] ]]):format(i, random(255))
    total = total + load(string.dump(assert(load(source)), i % 2 == 0), "copy", "b")(40)
  end
  return total
end)

section("collector", function()
  local function tree(depth) return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) } end
  local function size(node) return node[1] and 1 + size(node[1]) + size(node[2]) or 1 end
  local weak, kept, finalized, nodes = setmetatable({}, { __mode = "k" }), {}, 0, 0
  local tracked = { __gc = function() finalized = finalized + 1 end }
  for _, mode in ipairs { "generational", "incremental" } do
    collectgarbage(mode)
    for i = 1, 100 do
      local root = setmetatable(tree(8), tracked)
      nodes, weak[root] = nodes + size(root), i
      if i % 10 == 0 then kept[#kept + 1] = root end
    end
  end
  collectgarbage()
  collectgarbage()
  local survivors = 0
  for _ in pairs(weak) do survivors = survivors + 1 end
  assert(survivors == #kept)
  return nodes, finalized, survivors
end)
