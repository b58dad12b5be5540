// Applies an edit script, whose steps `script/mod.rs` lists. LLVM's own parser reads the new text.

namespace {

[[noreturn]] void refuse(long place, const std::string &cause);

// A target's names take long to index.
PerTargetMIParsingState &names_of(const TargetSubtargetInfo &subtarget) {
  static DenseMap<const TargetSubtargetInfo *, std::unique_ptr<PerTargetMIParsingState>> known;
  auto &names = known[&subtarget];
  if (!names)
    names = std::make_unique<PerTargetMIParsingState>(subtarget);
  return *names;
}

class editor {
public:
  editor(MachineFunction &function, description &shown, tokens &script)
      : function(function), registers(function.getRegInfo()), frame(function.getFrameInfo()),
        shown(shown), script(script),
        parser(function, sources, slots, names_of(function.getSubtarget())) {}

  void apply() {
    missed_passes missed(function);
    name_what_exists();
    for (std::string step; !script.done();) {
      step = script.word();
      place = script.number();
      if (step == "verify")
        // LLVM's verifier finds fault with a little of LLVM's own code.
        is_verified = complaints().empty();
      else if (step == "metadata")
        shown.number_metadata(slots);
      else if (step == "globals")
        shown.number_globals(slots);
      else if (step == "symbols")
        name_symbols();
      else if (step == "leave-ssa")
        registers.leaveSSA();
      else if (step == "register")
        declare_register();
      else if (step == "slot")
        add_slot();
      else if (step == "constant")
        set_constant();
      else if (step == "blocks")
        arrange_blocks();
      else if (step == "table")
        set_table();
      else if (step == "lists")
        set_lists();
      else if (step == "insn")
        make_insn();
      else
        fill_block();
    }
    place = 0;
    delete_the_rest();
    set_classes();
    // The verifier wants to know that a function calls.
    for (MachineInstr *insn : make_first_range(made))
      missed.declare(*insn);
    if (std::string said = is_verified ? complaints() : ""; !said.empty())
      refuse(place_of(said), said);
    for (auto [insn, where] : made)
      if (const char *cause = missed.catch_up(*insn))
        refuse(where, cause);
  }

private:
  // The number of the block in which text is parsed. regraft refuses it in a function.
  static constexpr unsigned workbench = INT_MAX;

  void name_what_exists() {
    sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(""), SMLoc());
    parser.MBBSlots[workbench] = function.CreateMachineBasicBlock();
    for (MachineBasicBlock &block : function) {
      blocks.push_back(&block);
      for (MachineInstr &insn : block.instrs())
        insns.push_back(&insn);
    }
    is_placed.resize(insns.size());
    for (unsigned index : seq(registers.getNumVirtRegs())) {
      VRegInfo &info = *(parser.VRegInfos[index] = new (parser.Allocator) VRegInfo);
      info.VReg = Register::index2VirtReg(index);
      info.Explicit = true;
      if ((info.D.RC = registers.getRegClassOrNull(info.VReg)))
        info.Kind = VRegInfo::NORMAL;
      else if ((info.D.RegBank = registers.getRegBankOrNull(info.VReg)))
        info.Kind = VRegInfo::REGBANK;
      else
        info.Kind = VRegInfo::GENERIC;
    }
    for (int index : seq(frame.getObjectIndexBegin(), 0))
      parser.FixedStackObjectSlots[index - frame.getObjectIndexBegin()] = index;
    for (int index : seq(frame.getObjectIndexEnd()))
      parser.StackObjectSlots[index] = index;
    for (unsigned index : seq(function.getConstantPool()->getConstants().size()))
      parser.ConstantPoolSlots[index] = index;
    if (MachineJumpTableInfo *tables = function.getJumpTableInfo())
      for (unsigned index : seq(tables->getJumpTables().size()))
        parser.JumpTableSlots[index] = index;
  }

  // The name of a temporary label gives the parser another label. This leads back from that one.
  void name_symbols() {
    auto add = [&](MCSymbol *symbol) {
      if (symbol && !symbol->getName().empty())
        symbols[function.getContext().getOrCreateSymbol(symbol->getName())] = symbol;
    };
    for (MachineInstr *insn : insns) {
      add(insn->getPreInstrSymbol());
      add(insn->getPostInstrSymbol());
      for (MachineOperand &operand : insn->operands())
        add(operand.isMCSymbol() ? operand.getMCSymbol() : nullptr);
    }
  }

  void restore_symbols(MachineInstr &insn) {
    if (MCSymbol *own = symbols.lookup(insn.getPreInstrSymbol()))
      insn.setPreInstrSymbol(function, own);
    if (MCSymbol *own = symbols.lookup(insn.getPostInstrSymbol()))
      insn.setPostInstrSymbol(function, own);
    for (MachineOperand &operand : insn.operands())
      if (MCSymbol *own = operand.isMCSymbol() ? symbols.lookup(operand.getMCSymbol()) : nullptr)
        operand.ChangeToMCSymbol(own, operand.getTargetFlags());
  }

  void check(bool has_failed) {
    if (has_failed)
      refuse(place, error.getMessage().str());
  }

  void declare_register() {
    VRegInfo &info = parser.getVRegInfo(script.number());
    std::string kind = script.bytes(), hint = script.bytes();
    info.Explicit = true;
    if ((info.D.RC = parser.Target.getRegClass(kind)))
      info.Kind = VRegInfo::NORMAL;
    else if ((info.D.RegBank = parser.Target.getRegBank(kind)))
      info.Kind = VRegInfo::REGBANK;
    else if (kind == "_")
      info.Kind = VRegInfo::GENERIC;
    else
      refuse(place, "there is no register class `" + kind + "`");
    Register preferred;
    check(!hint.empty() && parseRegisterReference(parser, preferred, hint, error));
    if (preferred != registers.getSimpleHint(info.VReg))
      registers.setSimpleHint(info.VReg, preferred);
  }

  void set_classes() {
    auto set = [&](const Twine &name, const VRegInfo &info) {
      if (info.Kind == VRegInfo::NORMAL)
        registers.setRegClass(info.VReg, info.D.RC);
      else if (info.Kind == VRegInfo::REGBANK)
        registers.setRegBank(info.VReg, *info.D.RegBank);
      else if (info.Kind == VRegInfo::UNKNOWN)
        refuse(0, ("nothing gives `%" + name + "` a class").str());
    };
    for (auto [number, info] : parser.VRegInfos)
      set(Twine(number.id()), *info);
    for (auto &named : parser.VRegInfosNamed)
      set(named.getKey(), *named.getValue());
  }

  void add_slot() {
    int64_t id = script.number(), size = script.number(), alignment = script.number();
    parser.StackObjectSlots[id] = frame.CreateStackObject(size, Align(alignment), script.number());
  }

  void set_constant() {
    int64_t id = script.number(), alignment = script.number();
    Constant *value =
        parseConstantValue(script.bytes(), error, *function.getFunction().getParent());
    check(!value);
    bool is_old = parser.ConstantPoolSlots.contains(id);
    unsigned index = function.getConstantPool()->getConstantPoolIndex(value, Align(alignment));
    parser.ConstantPoolSlots[id] = index;
    if (is_old)
      moved_constants[id] = index;
  }

  void arrange_blocks() {
    std::vector<MachineBasicBlock *> unwanted = blocks;
    for (size_t count = script.number(); count--;) {
      place = script.number();
      int64_t number = script.number(), own = script.number();
      if (own < 0)
        check(parseMachineBasicBlockDefinitions(parser, script.bytes(), error));
      else
        parser.MBBSlots[number] = std::exchange(unwanted[own], nullptr);
      function.splice(function.end(), parser.MBBSlots[number]);
    }
    copy_if(unwanted, std::back_inserter(dead_blocks), [](auto *block) { return block; });
  }

  void set_table() {
    auto &table = function.getJumpTableInfo()->getJumpTables()[script.number()];
    auto &entries = const_cast<MachineJumpTableEntry &>(table).MBBs;
    entries.resize(script.number());
    for (MachineBasicBlock *&entry : entries)
      entry = parser.MBBSlots.lookup(script.number());
  }

  void parse(unsigned block, const std::string &lines) {
    // Without a list, the parser would guess at successors.
    std::string text = "bb." + std::to_string(block) + ":\nsuccessors:\n" + lines + "\n";
    check(parseMachineInstructions(parser, text, error));
  }

  static void clear_successors(MachineBasicBlock &block) {
    while (!block.succ_empty())
      block.removeSuccessor(std::prev(block.succ_end()));
  }

  void set_lists() {
    unsigned number = script.number();
    clear_successors(*parser.MBBSlots[number]);
    parser.MBBSlots[number]->clearLiveIns();
    parse(number, script.bytes());
  }

  void make_insn() {
    int64_t location = script.number(), memory = script.number(), is_nomerge = script.number();
    parse(workbench, script.bytes());
    MachineInstr &insn = parser.MBBSlots[workbench]->instr_back();
    restore_symbols(insn);
    if (location >= 0)
      insn.setDebugLoc(insns[location]->getDebugLoc());
    if (memory >= 0)
      insn.cloneMemRefs(function, *insns[memory]);
    if (is_nomerge)
      insn.setFlag(MachineInstr::NoMerge);
    made.emplace_back(&insn, place);
    insns.push_back(&insn);
  }

  static void unbundle(MachineInstr &insn) {
    insn.clearFlag(MachineInstr::BundledPred);
    insn.clearFlag(MachineInstr::BundledSucc);
  }

  void fill_block() {
    MachineBasicBlock &block = *parser.MBBSlots[script.number()];
    MachineInstr *last = nullptr;
    for (size_t count = script.number(); count--;) {
      size_t index = script.number();
      MachineInstr &insn = *insns[index];
      unbundle(insn);
      // Splicing leaves each register's uses in their order, on which later passes depend.
      block.splice(block.end(), insn.getParent(), MachineBasicBlock::iterator(insn));
      if (script.number() && last)
        insn.bundleWithPred();
      last = &insn;
      if (index < is_placed.size())
        keep(index);
    }
  }

  void keep(size_t index) {
    is_placed[index] = true;
    for (MachineOperand &operand : insns[index]->operands())
      if (operand.isCPI() && moved_constants.contains(operand.getIndex()))
        operand.setIndex(moved_constants[operand.getIndex()]);
  }

  void delete_the_rest() {
    for (auto [insn, is_wanted] : zip(insns, is_placed)) {
      if (is_wanted)
        continue;
      unbundle(*insn);
      if (insn->isCandidateForAdditionalCallInfo())
        function.eraseAdditionalCallInfo(insn);
      insn->eraseFromParent();
    }
    for (MachineBasicBlock *block : dead_blocks)
      clear_successors(*block);
    for (MachineBasicBlock *block : dead_blocks)
      block->eraseFromParent();
    function.deleteMachineBasicBlock(parser.MBBSlots[workbench]);
  }

  // The first thing that the verifier says, without its listing of the function.
  std::string complaints() {
    std::string said;
    raw_string_ostream out(said);
    function.verify(static_cast<Pass *>(nullptr), nullptr, &out, false);
    return StringRef(said).split("*** Bad machine code: ").second.split("\n\n").first.str();
  }

  // The place of the new instruction that a complaint shows.
  long place_of(StringRef complaint) {
    for (auto [insn, where] : made) {
      std::string text;
      raw_string_ostream out(text);
      insn->print(out, true, false, false, false);
      if (complaint.contains(text))
        return where;
    }
    return 0;
  }

  MachineFunction &function;
  MachineRegisterInfo &registers;
  MachineFrameInfo &frame;
  description &shown;
  tokens &script;
  SourceMgr sources;
  SlotMapping slots;
  PerFunctionMIParsingState parser;
  SMDiagnostic error;
  // The place in regraft's text of the step at hand.
  long place = 0;
  bool is_verified = false;
  std::vector<MachineBasicBlock *> blocks, dead_blocks;
  // The function's instructions as they were printed, and then the new ones.
  std::vector<MachineInstr *> insns;
  std::vector<bool> is_placed;
  // The new ones, with their places.
  std::vector<std::pair<MachineInstr *, long>> made;
  DenseMap<MCSymbol *, MCSymbol *> symbols;
  DenseMap<int, unsigned> moved_constants;
};

} // namespace
