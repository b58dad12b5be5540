// Prints what LLVM knows about one target and MIR's text leaves out.
//
// Usage: tables TRIPLE. `tables.rs` merges the versions and sorts. Builds against LLVM 14 to 22.

#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

#include "../src/toolchain/clang/plugin/tables.h"

int main(int Count, char **Arguments) {
  if (Count != 2) {
    errs() << "usage: tables TRIPLE\n";
    return 2;
  }
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();

#if LLVM_VERSION_MAJOR >= 21
  Triple Name(Arguments[1]);
#else
  std::string Name(Arguments[1]);
#endif
  std::string Error;
  const Target *Found = TargetRegistry::lookupTarget(Name, Error);
  if (!Found) {
    errs() << Error << '\n';
    return 2;
  }
  std::unique_ptr<TargetMachine> Machine(
      Found->createTargetMachine(Name, "", "", TargetOptions(), Reloc::PIC_));

  printTables(outs(), *Machine, /*NamesUnits=*/true);
}
