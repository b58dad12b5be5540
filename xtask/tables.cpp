// Prints what LLVM knows about one target and MIR's text leaves out.
//
// Usage: tables TRIPLE. Each line is `SECTION NAME FIELD...`, in LLVM's own order; `tables.rs`
// merges the versions and sorts. Builds against LLVM 14 to 22.

#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Target/TargetOptions.h"

#include <map>

using namespace llvm;

namespace {

std::string lower(StringRef Name) { return Name.lower(); }

// Unit numbers change with every version, so a unit goes by the names of its one or two roots.
void printRegisters(const TargetRegisterInfo &Info) {
  for (unsigned Reg = 1; Reg < Info.getNumRegs(); ++Reg) {
    outs() << "registers " << lower(Info.getName(Reg));
    // By their lanes, so that the least significant comes first.
    std::multimap<LaneBitmask, decltype((*MCRegUnitMaskIterator()).first)> Units;
    for (MCRegUnitMaskIterator Unit(Reg, &Info); Unit.isValid(); ++Unit)
      Units.emplace((*Unit).second, (*Unit).first);
    for (const auto &Unit : Units) {
      char Separator = ' ';
      for (MCRegUnitRootIterator Root(Unit.second, &Info); Root.isValid(); ++Root, Separator = '+')
        outs() << Separator << lower(Info.getName(*Root));
    }
    outs() << '\n';
  }
}

void printClasses(const TargetRegisterInfo &Info) {
  for (const TargetRegisterClass *Class : Info.regclasses()) {
    outs() << "classes " << lower(Info.getRegClassName(Class)) << ' ';
#if LLVM_VERSION_MAJOR >= 18
    outs() << Info.getRegSizeInBits(*Class).getKnownMinValue();
#else
    outs() << Info.getRegSizeInBits(*Class);
#endif
    for (MCPhysReg Reg : *Class)
      outs() << ' ' << lower(Info.getName(Reg));
    outs() << '\n';
  }
}

void printMasks(const TargetRegisterInfo &Info) {
  for (auto [Name, Mask] : zip(Info.getRegMaskNames(), Info.getRegMasks())) {
    outs() << "masks " << lower(Name);
    for (unsigned Reg = 1; Reg < Info.getNumRegs(); ++Reg)
      if (Mask[Reg / 32] >> Reg % 32 & 1)
        outs() << ' ' << lower(Info.getName(Reg));
    outs() << '\n';
  }
}

std::string flags(const MCInstrDesc &Desc) {
  const std::pair<char, bool> Flags[] = {
      {'b', Desc.isBranch()},
      {'i', Desc.isIndirectBranch()},
      {'t', Desc.isTerminator()},
      {'x', Desc.isBarrier()},
      {'r', Desc.isReturn()},
      {'c', Desc.isCall()},
      {'l', Desc.mayLoad()},
      {'s', Desc.mayStore()},
      {'e', Desc.hasUnmodeledSideEffects()},
      {'m', Desc.isMoveReg()},
      {'f', Desc.mayRaiseFPException()},
  };
  std::string Letters;
  for (auto [Letter, Holds] : Flags)
    if (Holds)
      Letters += Letter;
  return Letters.empty() ? "-" : Letters;
}

void printOpcodes(const MCInstrInfo &Info) {
  for (unsigned Opcode = 0; Opcode < Info.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = Info.get(Opcode);
    outs() << "opcodes " << Info.getName(Opcode) << ' ' << flags(Desc);
    for (unsigned Use = 0; Use < Desc.getNumOperands(); ++Use)
      if (int Def = Desc.getOperandConstraint(Use, MCOI::TIED_TO); Def >= 0)
        outs() << ' ' << Use << '=' << Def;
    outs() << '\n';
  }
}

} // namespace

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

  // Masks and class sizes belong to a subtarget, and only a function has one.
  LLVMContext Context;
  Module Owner("tables", Context);
  FunctionType *Signature = FunctionType::get(Type::getVoidTy(Context), false);
  Function *Probe = Function::Create(Signature, Function::ExternalLinkage, "probe", Owner);
  const TargetRegisterInfo &Registers = *Machine->getSubtargetImpl(*Probe)->getRegisterInfo();

  printRegisters(Registers);
  printClasses(Registers);
  printMasks(Registers);
  printOpcodes(*Machine->getMCInstrInfo());
}
