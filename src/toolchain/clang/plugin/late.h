// Makes up for the passes that a new instruction has missed. LLVM's verifier knows of none of this,
// and its assembler drops a pseudo-instruction without a word.

namespace {

class missed_passes {
public:
  // The function must not have been edited yet.
  explicit missed_passes(MachineFunction &function)
      : function(function), frame(function.getFrameInfo()),
        target(*function.getSubtarget().getInstrInfo()) {
    for (MachineBasicBlock &block : function)
      for (MachineInstr &insn : block.instrs())
        own_opcodes.insert(insn.getOpcode());
    // Shrink-wrapping has chosen where the frame is needed for the code as it is now.
    if (!has_frame) {
      frame.clearSavePoints();
      frame.clearRestorePoints();
    }
  }

  // Tells the function what a new instruction needs of its frame.
  void declare(MachineInstr &insn) {
    for (MachineOperand &operand : insn.operands())
      if (operand.isRegMask())
        function.getRegInfo().addPhysRegsUsedFromRegMask(operand.getRegMask());
    if (!has_frame && calls(insn)) {
      frame.setHasCalls(true);
      frame.setAdjustsStack(true);
    }
  }

  // Returns why a new instruction cannot be taken here, if it cannot. It may be replaced.
  const char *catch_up(MachineInstr &insn) {
    auto is_slot = [](const MachineOperand &operand) { return operand.isFI(); };
    if (has_frame && !insn.isMetaInstruction() && any_of(insn.operands(), is_slot))
      return "the frame has been laid out; name stack objects before `prologepilog`";
    if (has_frame && calls(insn) && !frame.hasCalls())
      return "the frame has been laid out for no calls; add calls before `prologepilog`";
    if (will_be_lowered(insn))
      return nullptr;
    if (insn.isCopy()) {
      target.lowerCopy(&insn, function.getSubtarget().getRegisterInfo());
      return nullptr;
    }
    return target.expandPostRAPseudo(insn)
               ? nullptr
               : "the pass that expands this pseudo-instruction may have run; write what it "
                 "stands for, or edit before allocation";
  }

private:
  static bool calls(const MachineInstr &insn) { return insn.isCall() && !insn.isReturn(); }

  bool will_be_lowered(const MachineInstr &insn) const {
    // x86 marks some of its own only by giving them no encoding form, in the lowest bits.
    bool has_no_form =
        function.getTarget().getTargetTriple().isX86() && !(insn.getDesc().TSFlags & 127);
    bool is_pseudo =
        (insn.isPseudo() || has_no_form) && !insn.isMetaInstruction() && !insn.isInlineAsm();
    return !function.getProperties().hasNoVRegs() || own_opcodes.contains(insn.getOpcode()) ||
           (target.isFrameInstr(insn) ? !has_frame : !is_pseudo || insn.isUnconditionalBranch());
  }

  MachineFunction &function;
  MachineFrameInfo &frame;
  const TargetInstrInfo &target;
  const bool has_frame = frame.isCalleeSavedInfoValid();
  DenseSet<unsigned> own_opcodes;
};

} // namespace
