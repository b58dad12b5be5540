// The analyses that LLVM keeps across a hook, and that an edit makes stale.

namespace {

class analyses {
public:
  explicit analyses(Pass &hook)
      : available(*hook.getResolver()->getPMDataManager().getAvailableAnalysis()), seen({&hook}) {}

  bool are_of_allocation() const {
    return available.count(&VirtRegMapWrapperLegacy::ID) ||
           available.count(&LiveDebugVariablesWrapperLegacy::ID);
  }

  void refresh(MachineFunction &function) {
    // This one is only computed in SSA form, and its later users can do without it.
    if (!function.getRegInfo().isSSA())
      available.erase(&LiveVariablesID);
    for (auto [id, pass] : available)
      refresh(*pass, function.getFunction());
  }

private:
  // Runs a pass again, after those that it reads. They may have been released since.
  void refresh(Pass &pass, Function &function) {
    AnalysisUsage usage;
    pass.getAnalysisUsage(usage);
    bool is_of_machine_code =
        pass.getPassKind() == PT_Function &&
        is_contained(usage.getRequiredSet(), &MachineModuleInfoWrapperPass::ID);
    // Live variables ask for the removal of unreachable blocks, which is no analysis.
    if (!is_of_machine_code || pass.getPassID() == &UnreachableMachineBlockElimID ||
        !seen.insert(&pass).second)
      return;
    for (AnalysisID id : usage.getRequiredSet())
      if (Pass *input = pass.getResolver()->findImplPass(id))
        refresh(*input, function);
    pass.releaseMemory();
    static_cast<FunctionPass &>(pass).runOnFunction(function);
  }

  DenseMap<AnalysisID, Pass *> &available;
  SmallPtrSet<Pass *, 16> seen;
};

} // namespace
