// Prints what LLVM knows about a target and MIR's text leaves out, as `src/target/llvm/*.txt` has
// it. `cargo xtask tables` uses this too, so it builds against LLVM 14 and later.

#include <map>

#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace {

std::string lower(StringRef Name) { return Name.lower(); }

// Unit numbers change with every version, so a unit can go by the names of its one or two roots.
void printRegisters(raw_ostream &Out, const TargetRegisterInfo &Info, bool NamesUnits) {
  for (unsigned Reg = 1; Reg < Info.getNumRegs(); ++Reg) {
    Out << lower(Info.getName(Reg));
    // By their lanes, so that the least significant comes first.
    std::multimap<LaneBitmask, decltype((*MCRegUnitMaskIterator()).first)> Units;
    for (MCRegUnitMaskIterator Unit(Reg, &Info); Unit.isValid(); ++Unit)
      Units.emplace((*Unit).second, (*Unit).first);
    for (const auto &Unit : Units) {
      if (!NamesUnits) {
        Out << ' ' << static_cast<unsigned>(Unit.second);
        continue;
      }
      char Separator = ' ';
      for (MCRegUnitRootIterator Root(Unit.second, &Info); Root.isValid(); ++Root, Separator = '+')
        Out << Separator << lower(Info.getName(*Root));
    }
    Out << '\n';
  }
}

void printClasses(raw_ostream &Out, const TargetRegisterInfo &Info) {
  for (const TargetRegisterClass *Class : Info.regclasses()) {
    Out << lower(Info.getRegClassName(Class)) << ' ';
#if LLVM_VERSION_MAJOR >= 18
    Out << Info.getRegSizeInBits(*Class).getKnownMinValue();
#else
    Out << Info.getRegSizeInBits(*Class);
#endif
    for (MCPhysReg Reg : *Class)
      Out << ' ' << lower(Info.getName(Reg));
    Out << '\n';
  }
}

void printMasks(raw_ostream &Out, const TargetRegisterInfo &Info) {
  for (auto [Name, Mask] : zip(Info.getRegMaskNames(), Info.getRegMasks())) {
    Out << lower(Name);
    for (unsigned Reg = 1; Reg < Info.getNumRegs(); ++Reg)
      if (Mask[Reg / 32] >> Reg % 32 & 1)
        Out << ' ' << lower(Info.getName(Reg));
    Out << '\n';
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

void printOpcodes(raw_ostream &Out, const MCInstrInfo &Info) {
  for (unsigned Opcode = 0; Opcode < Info.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = Info.get(Opcode);
    Out << Info.getName(Opcode) << ' ' << flags(Desc);
    for (unsigned Use = 0; Use < Desc.getNumOperands(); ++Use)
      if (int Def = Desc.getOperandConstraint(Use, MCOI::TIED_TO); Def >= 0)
        Out << ' ' << Use << '=' << Def;
    Out << '\n';
  }
}

void printTables(raw_ostream &Out, const TargetMachine &Machine, bool NamesUnits) {
  // Masks and class sizes belong to a subtarget, and only a function has one.
  LLVMContext Context;
  Module Owner("tables", Context);
  FunctionType *Signature = FunctionType::get(Type::getVoidTy(Context), false);
  Function *Probe = Function::Create(Signature, Function::ExternalLinkage, "probe", Owner);
  const TargetRegisterInfo &Registers = *Machine.getSubtargetImpl(*Probe)->getRegisterInfo();

  printRegisters(Out << "[registers]\n", Registers, NamesUnits);
  printClasses(Out << "\n[classes]\n", Registers);
  printMasks(Out << "\n[masks]\n", Registers);
  printOpcodes(Out << "\n[opcodes]\n", *Machine.getMCInstrInfo());
}

} // namespace
