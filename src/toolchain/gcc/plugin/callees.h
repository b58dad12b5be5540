// Under -fipa-ra, a function's code depends on which registers its callees turned out to use, and
// an edit can change those. So up to its point, an edited function is compiled with its callees as
// they were at the capture. That gives the insns that were captured, and regraft then makes them
// safe for the callees as they are.

namespace {

class callees {
public:
  void read(tokens &in) {
    std::string caller = in.bytes(), callee = in.bytes();
    HARD_REG_SET &used = captured[caller][callee];
    CLEAR_HARD_REG_SET(used);
    for (long count = in.number(); count > 0; count--)
      SET_HARD_REG_BIT(used, static_cast<unsigned long>(in.number()) % FIRST_PSEUDO_REGISTER);
  }

  void pretend() {
    stop_pretending();
    const char *caller = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(current_function_decl));
    for (const auto &each : captured[caller + (*caller == '*')]) {
      cgraph_node *node = cgraph_node::get_for_asmname(get_identifier(each.first.c_str()));
      cgraph_rtl_info *info = node ? compiled(node->decl) : nullptr;
      if (info && info->function_used_regs != each.second) {
        actual.emplace(info, info->function_used_regs);
        info->function_used_regs = each.second;
      }
    }
  }

  void stop_pretending() {
    for (const auto &each : actual)
      each.first->function_used_regs = each.second;
    for (rtx_insn *insn = df && !actual.empty() ? get_insns() : nullptr; insn;
         insn = NEXT_INSN(insn))
      if (CALL_P(insn) && BLOCK_FOR_INSN(insn))
        df_insn_rescan(insn);
    actual.clear();
  }

  static cgraph_rtl_info *compiled(tree decl) {
    bool is_other_function =
        decl && TREE_CODE(decl) == FUNCTION_DECL && decl != current_function_decl;
    return flag_ipa_ra && is_other_function ? cgraph_node::rtl_info(decl) : nullptr;
  }

private:
  std::map<std::string, std::map<std::string, HARD_REG_SET>> captured;
  std::map<cgraph_rtl_info *, HARD_REG_SET> actual;
};

} // namespace
