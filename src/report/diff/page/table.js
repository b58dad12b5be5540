// Sets a step's rows out side by side. Strings only ever become text nodes.

const CONTEXT = 3;
// Rows are made this many at a time, as they are scrolled to.
const PORTION = 1500;
const LOOKS = {
  same: [["", " "], ["", " "]],
  reassigned: [["reassigned", "~"], ["reassigned", "~"]],
  changed: [["removed", "-"], ["added", "+"]],
  removed: [["removed", "-"]],
  added: [null, ["added", "+"]],
  "moved-away": [["moved", "<"]],
  "moved-here": [null, ["moved", ">"]],
};

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

class Table {
  constructor(step, isFolded) {
    this.rows = step.rows.map(([change, sides, remark]) => ({ change, sides, remark }));
    this.registers = step.sketches.map((sketch) => new Map(sketch?.registers));
    this.findBlocks();
    const differs = (row) => row.change !== "same";
    this.rows.forEach((row, index) => {
      row.isShown = !isFolded || row.isHeader || this.rows.slice(Math.max(index - CONTEXT, 0), index + CONTEXT + 1).some(differs);
      row.startsChange = differs(row) && (index === 0 || !differs(this.rows[index - 1]));
    });
    this.made = 0;
    this.body = element("tbody", {});
    const columns = [0, 1].flatMap(() => [element("col", { class: "number" }), element("col", {})]);
    const files = step.files.map((file, which) => element("th", { colspan: 2 }, `${["old", "new"][which]}: ${file ?? "none"}`));
    this.element = element("table", {}, element("colgroup", {}, ...columns), element("thead", {}, element("tr", {}, ...files)), this.body);
    this.makeMore();
  }

  // Finds each side's blocks with how they differ, and the blocks that each row is in.
  findBlocks() {
    const tint = (row) => (row.change === "changed" ? "changed" : LOOKS[row.change].at(-1)[0]);
    this.blocks = [[], []];
    const started = this.rows.map((row, index) => row.sides.map((side, which) => {
      if (!side || side[1] === null) return null;
      const name = this.pieces(row, which).join("").match(/^[^\s:]*/)[0];
      return (this.blocks[which][side[1]] = { name, class: tint(row), row: index });
    }));
    const oldByName = new Map(this.blocks[0].map((block) => [block.name, block]));
    let open = [null, null];
    this.rows.forEach((row, index) => {
      const [old, fresh] = started[index];
      row.isHeader = Boolean(old ?? fresh);
      // A block that has been moved has the rows of both sides at its new place.
      const movedOld = fresh && row.change === "moved-here" ? oldByName.get(fresh.name) : null;
      row.blocks = open = [old ?? movedOld ?? open[0], fresh ?? open[1]];
      for (const block of open.filter((block) => block && !row.isHeader && tint(row))) {
        if (["", "reassigned"].includes(block.class)) block.class = row.change === "reassigned" ? "reassigned" : "changed";
      }
    });
  }

  pieces(row, which) {
    return row.sides[row.change === "same" ? 0 : which][2];
  }

  makeMore(least = 0) {
    for (let count = 0; this.made < this.rows.length && (count < PORTION || this.made <= least); count++) {
      let end = this.made;
      while (end < this.rows.length && !this.rows[end].isShown) end++;
      // A line that says one line is folded would save nothing.
      const isRun = end > this.made + 1;
      this.body.append(isRun ? this.fold(this.made, end) : this.row(this.rows[this.made]));
      this.made = isRun ? end : this.made + 1;
    }
  }

  fold(start, end) {
    const folded = element("tr", { class: "folded" }, element("td", { colspan: 4 }, `⋯ ${end - start} unchanged lines`));
    folded.addEventListener("click", () => {
      for (const row of this.rows.slice(start, end)) folded.before(this.row(row));
      folded.remove();
    });
    return folded;
  }

  row(row) {
    row.element = element("tr", { class: row.isHeader ? "header" : "" });
    row.sides.forEach((side, which) => {
      if (!side) return row.element.append(element("td", { class: "number" }), element("td", {}));
      const [tint, sign] = LOOKS[row.change][which];
      const cell = element("td", { class: tint, "data-sign": sign });
      this.pieces(row, which).forEach((piece, index) => {
        const holder = index % 2 === 1 ? cell.appendChild(element("mark", {})) : cell;
        for (const node of this.withRegisters(piece, which)) holder.append(node);
      });
      if (row.remark && (which === 1 || !row.sides[1]) && row.change !== "reassigned") cell.append(element("i", {}, row.remark));
      row.element.append(element("td", { class: `number ${tint}` }, String(side[0])), cell);
    });
    return row.element;
  }

  withRegisters(text, which) {
    return text.split(/(st\(\d\)|[%$&@]?[\w'-]+)/).filter(Boolean).map((token) => {
      const unit = this.registers[which].get(token);
      return unit === undefined ? token : element("span", { "data-register": token, "data-unit": `${which}-${unit}` }, token);
    });
  }

  // Scrolls to a row, and marks it as the current one.
  show(index) {
    this.makeMore(index);
    this.rows[this.current]?.element.classList.remove("current");
    this.current = index;
    this.rows[index].element.classList.add("current");
    this.rows[index].element.scrollIntoView({ block: "center" });
  }

  // The next row in a direction at which a run of changes starts.
  nextChange(way) {
    for (let index = (this.current ?? -1) + way; this.rows[index]; index += way) {
      if (this.rows[index].startsChange) return index;
    }
  }
}
