// regraft's Clang plugin: prints each function at the points that regraft names, and applies the
// edit script that comes back. Every decision is regraft's.

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <deque>

#include "llvm/AsmParser/Parser.h"
#include "llvm/AsmParser/SlotMapping.h"
#include "llvm/CodeGen/LiveDebugVariables.h"
#include "llvm/CodeGen/MIRParser/MIParser.h"
#include "llvm/CodeGen/MIRPrinter.h"
#include "llvm/CodeGen/MachineConstantPool.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineModuleSlotTracker.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/CodeGen/VirtRegMap.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCContext.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

using namespace llvm;

#include "channel.h"

#include "analyses.h"
#include "describe.h"
#include "late.h"
#include "tables.h"

#include "apply.h"

namespace {

channel regraft;
bool wants_details;

void give_up() {
  // This removes the output, which is half written.
  sys::RunInterruptHandlers();
  // Otherwise the driver takes this for a crash.
  if (CrashRecoveryContext *driver = CrashRecoveryContext::GetCurrent())
    driver->DumpStackAndCleanupOnFailure = false;
  sys::Process::Exit(1, true);
}

// The points of each hook that is yet to be made, in the pipeline's order.
std::deque<std::vector<std::string>> coming;

class hook : public MachineFunctionPass {
public:
  static char ID;

  hook() : MachineFunctionPass(ID), points(std::move(coming.front())) { coming.pop_front(); }

  // An analysis that is made anew can differ from one that LLVM has kept up, and so can the code.
  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction &function) override {
    bool is_changed = false;
    for (const std::string &point : points) {
      description shown(getAnalysis<MachineModuleInfoWrapperPass>().getMMI(), function);
      tokens script(regraft.ask("function", point + "\n" + shown.print(wants_details)));
      if (script.done())
        continue;
      analyses kept(*this);
      if (kept.are_of_allocation())
        refuse(0, "its allocator has begun, and would not see an edit; edit before `greedy` or "
                  "after `virtregrewriter`");
      editor(function, shown, script).apply();
      kept.refresh(function);
      is_changed = true;
    }
    return is_changed;
  }

private:
  std::vector<std::string> points;
};

char hook::ID;
RegisterPass<hook> registration("regraft", "regraft");

void refuse(long place, const std::string &cause) {
  regraft.ask("refused", std::to_string(place) + " " + cause);
  give_up();
}

// Tells regraft when a module begins and ends.
struct bookends : ImmutablePass {
  static inline char ID;

  bookends() : ImmutablePass(ID) {}

  bool doInitialization(Module &module) override {
    regraft.ask("source", module.getModuleIdentifier());
    return false;
  }

  bool doFinalization(Module &) override {
    regraft.ask("end", "");
    return false;
  }
};

// The passes that a target would add, found by letting it add them to this.
struct rehearsal : legacy::PassManagerBase {
  std::vector<AnalysisID> passes;

  explicit rehearsal(TargetMachine &machine) {
    std::unique_ptr<TargetPassConfig> config(machine.createPassConfig(*this));
    if (!config->addISelPasses())
      config->addMachinePasses();
  }

  void add(Pass *pass) override {
    passes.push_back(pass->getPassID());
    delete pass;
  }
};

struct known_passes : PassRegistrationListener {
  std::string names;

  void passEnumerate(const PassInfo *pass) override {
    names += pass->getPassArgument().str() + " ";
  }
};

std::string hello(TargetMachine &machine, ArrayRef<AnalysisID> passes) {
  std::string text = machine.getTargetTriple().str() + "\n";
  for (AnalysisID id : passes) {
    const PassInfo *pass = Pass::lookupPassInfo(id);
    text += (pass ? pass->getPassArgument().str() : "") + " ";
  }
  known_passes known;
  known.enumeratePasses();
  return text + "\n" + known.names;
}

RegisterTargetPassConfigCallback start([](TargetMachine &machine, PassManagerBase &manager,
                                          TargetPassConfig *config) {
  if (!regraft.open())
    reportFatalUsageError("this plugin is for `regraft cc` and `regraft inject` to load");
  std::vector<AnalysisID> passes = rehearsal(machine).passes;
  std::vector<std::vector<std::string>> points(passes.size());
  SmallPtrSet<AnalysisID, 4> followed;
  tokens reply(regraft.ask("hello", hello(machine, passes)));
  wants_details = reply.number();
  std::string tables;
  if (raw_string_ostream out(tables); reply.number())
    printTables(out, machine, false);
  regraft.ask("tables", tables);
  while (!reply.done()) {
    size_t position = reply.number();
    points[position].push_back(reply.bytes());
    if (followed.insert(passes[position]).second)
      config->insertPass(passes[position], &hook::ID);
  }
  // LLVM makes a hook for every run of such a pass.
  for (auto [id, own] : zip(passes, points))
    if (followed.contains(id))
      coming.push_back(own);
  manager.add(new bookends);
});

} // namespace
