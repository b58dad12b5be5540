// Prints a function as MIR, and says what the numbers in that text stand for.

namespace {

class description {
public:
  description(MachineModuleInfo &module, MachineFunction &function)
      : module(module), function(function) {}

  // With details, metadata has the numbers that it has in a `-stop-before` file.
  std::string print(bool with_details) {
    std::string text;
    raw_string_ostream out(text);
    is_alone = !with_details;
    as_printed([&] { printMIR(out, module, function); });
    // A global that has no name goes by its place in the module.
    return is_alone && StringRef(text).contains("<badref>") ? print(true) : text;
  }

  void number_globals(SlotMapping &slots) {
    Module &own = *function.getFunction().getParent();
    for (GlobalValue &global :
         concat<GlobalValue>(own.globals(), own.aliases(), own.ifuncs(), own.functions()))
      if (!global.hasName())
        slots.GlobalValues.add(slots.GlobalValues.getNext(), &global);
  }

  // The function must not have been edited yet.
  void number_metadata(SlotMapping &slots) {
    as_printed([&] {
      auto find = [&](const Function &other) { return module.getMachineFunction(other); };
      MachineModuleSlotTracker tracker(find, &function);
      tracker.incorporateFunction(function.getFunction());
      // The tracker numbers nothing until it is asked for a number.
      tracker.getLocalSlot(&function.getFunction().front());
      ModuleSlotTracker::MachineMDNodeListType nodes;
      tracker.collectMDNodes(nodes, 0, UINT_MAX);
      for (auto [number, node] : nodes)
        slots.MetadataNodes[number].reset(const_cast<MDNode *>(node));
    });
  }

private:
  // LLVM numbers the metadata of a whole module for each function that it prints, which takes
  // quadratic time. So the function visits an empty module meanwhile.
  void as_printed(function_ref<void()> work) {
    if (!is_alone)
      return work();
    Function &ir = function.getFunction();
    Module &own = *ir.getParent(), empty("", ir.getContext());
    empty.setDataLayout(own.getDataLayout());
    empty.setTargetTriple(own.getTargetTriple());
    Module::iterator next = std::next(ir.getIterator());
    empty.getFunctionList().splice(empty.end(), own.getFunctionList(), ir);
    work();
    own.getFunctionList().splice(next, empty.getFunctionList(), ir);
  }

  MachineModuleInfo &module;
  MachineFunction &function;
  bool is_alone = false;
};

} // namespace
