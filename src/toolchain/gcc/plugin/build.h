// Builds the expressions of an edit script. `script/expr.rs` writes them and lists their forms.

namespace {

class builder {
protected:
  explicit builder(const std::string &script) : in(script) {
    subrtx_iterator::array_type array;
    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
      items[INSN_UID(insn)] = insn;
      // In cfglayout mode the labels of jump tables are outside the chain.
      if (INSN_P(insn))
        FOR_EACH_SUBRTX (iterator, array, PATTERN(insn), ALL)
          if (*iterator && GET_CODE(*iterator) == LABEL_REF)
            items[INSN_UID(label_ref_label(*iterator))] = label_ref_label(*iterator);
    }
  }

  tokens in;
  // Live items by UID, and new ones by the negative numbers that the script gives them.
  std::map<long, rtx_insn *> items;
  long place = 0;

  [[noreturn]] void refuse(const std::string &cause) const { throw refusal{place, cause}; }

  rtx_insn *item() {
    long id = in.number();
    auto found = items.find(id);
    if (found == items.end())
      refuse("there is no insn or label " + std::to_string(id));
    return found->second;
  }

  machine_mode mode() {
    std::string name = in.word();
    for (int mode = 0; mode < NUM_MACHINE_MODES; mode++)
      if (name == GET_MODE_NAME(mode))
        return machine_mode(mode);
    refuse("the target has no mode `" + name + "`");
  }

  static rtx with_flags(rtx x, const std::string &letters) {
    auto has = [&](char letter) { return letters.find(letter) != std::string::npos; };
    x->in_struct = has('s'), x->volatil = has('v'), x->unchanging = has('u'),
    x->frame_related = has('f');
    x->jump = has('j'), x->call = has('c'), x->return_val = has('i');
    return x;
  }

  // The entries of an insn's notes, and then those of a call's usage.
  static std::vector<rtx> entries(rtx_insn *insn) {
    std::vector<rtx> all;
    for (rtx list : {REG_NOTES(insn), CALL_P(insn) ? CALL_INSN_FUNCTION_USAGE(insn) : NULL_RTX})
      for (; list; list = XEXP(list, 1))
        all.push_back(list);
    return all;
  }

  rtx expr() { return expr(in.word()); }

  rtx expr(const std::string &form) {
    if (form == "live")
      return live();
    if (form == "int")
      return GEN_INT(in.number());
    if (form == "nil")
      return NULL_RTX;
    if (form == "variable") {
      rtx location = shallow_copy_rtx(expr());
      PAT_VAR_LOCATION_LOC(location) = expr();
      return location;
    }
    std::string flags = in.word();
    machine_mode m = mode();
    if (form == "hard")
      return hard_register(m);
    if (form == "pseudo" || form == "fresh")
      return pseudo(m, form == "fresh");
    if (form == "mem")
      return memory(m, flags);
    if (form == "symbol")
      return symbol(m, flags);
    if (form == "label")
      return with_flags(gen_rtx_LABEL_REF(m, item()), flags);
    if (form == "real")
      return real(m);
    if (form != "code")
      refuse("an operand is missing, or is of the wrong kind");
    return operation(m, flags);
  }

private:
  std::map<long, rtx> fresh_pseudos;

  rtx live() {
    rtx_insn *insn = item();
    size_t root = in.number();
    rtx x = root == 0 ? PATTERN(insn) : XEXP(entries(insn).at(root - 1), 0);
    for (long steps = in.number(); steps > 0; steps--)
      x = operands(x).at(in.number());
    return x && !is_a<rtx_insn *>(x) ? copy_rtx(x) : x;
  }

  static std::vector<rtx> operands(rtx x) {
    std::vector<rtx> all;
    const char *format = GET_RTX_FORMAT(GET_CODE(x));
    for (int i = 0; format[i]; i++)
      if (format[i] == 'e')
        all.push_back(XEXP(x, i));
      else if (format[i] == 'E' && XVEC(x, i))
        all.insert(all.end(), &XVECEXP(x, i, 0), &XVECEXP(x, i, 0) + XVECLEN(x, i));
    if (GET_CODE(x) == ENTRY_VALUE)
      all.push_back(ENTRY_VALUE_EXP(x));
    return all;
  }

  rtx hard_register(machine_mode m) {
    unsigned long regno = in.number();
    std::string name = in.word(), number = std::to_string(regno);
    if (regno > LAST_VIRTUAL_REGISTER)
      refuse("register " + number + " is a pseudo, and has no name");
    if (regno >= FIRST_PSEUDO_REGISTER)
      return regno_reg_rtx[regno];
    if (name != reg_names[regno])
      refuse("register " + number + " is `" + reg_names[regno] + "`, not `" + name + "`");
    if (!fixed_regs[regno] && !targetm.hard_regno_mode_ok(regno, m))
      refuse("`" + name + "` cannot hold mode " + GET_MODE_NAME(m));
    return gen_rtx_REG(m, regno);
  }

  rtx pseudo(machine_mode m, bool is_fresh) {
    long regno = in.number();
    if (regno <= long(LAST_VIRTUAL_REGISTER))
      refuse("register " + std::to_string(regno) +
             " is not a pseudo, so its name must follow its number");
    if (is_fresh && !can_create_pseudo_p())
      refuse("there can be no new pseudos after register allocation");
    if (m == VOIDmode || m == BLKmode)
      refuse("a register needs a mode");
    rtx &reg = is_fresh ? fresh_pseudos[regno] : regno_reg_rtx[regno];
    if (!reg)
      reg = gen_reg_rtx(m);
    if (GET_MODE(reg) != m)
      refuse("pseudo " + std::to_string(regno) + " has mode " + GET_MODE_NAME(GET_MODE(reg)));
    return reg;
  }

  // It has no object and no alias set, so GCC assumes that it can be any memory.
  rtx memory(machine_mode m, const std::string &flags) {
    long alignment = in.number(), space = in.number();
    rtx mem = with_flags(gen_rtx_MEM(m, expr()), flags);
    MEM_READONLY_P(mem) = 0;
    set_mem_addr_space(mem, space);
    if (alignment)
      set_mem_align(mem, alignment);
    return mem;
  }

  rtx symbol(machine_mode m, const std::string &flags) {
    std::string name = in.bytes();
    unsigned symbol_flags = in.number();
    symtab_node *node = symtab_node::get_for_asmname(get_identifier(name.c_str()));
    if (node && MEM_P(DECL_RTL(node->decl)) && SYMBOL_REF_P(XEXP(DECL_RTL(node->decl), 0)))
      return XEXP(DECL_RTL(node->decl), 0);
    // Nothing is known of it but its name, so it may be in another module.
    rtx ref = gen_rtx_SYMBOL_REF(m == VOIDmode ? machine_mode(Pmode) : m, ggc_strdup(name.c_str()));
    SYMBOL_REF_FLAGS(ref) =
        (symbol_flags & ~(SYMBOL_FLAG_LOCAL | SYMBOL_FLAG_HAS_BLOCK_INFO | SYMBOL_FLAG_ANCHOR)) |
        SYMBOL_FLAG_EXTERNAL;
    return with_flags(ref, flags.find('i') == std::string::npos ? "" : "i");
  }

  rtx real(machine_mode m) {
    if (!SCALAR_FLOAT_MODE_P(m))
      refuse("a `const_double` needs a floating-point mode");
    REAL_VALUE_TYPE value;
    real_from_string3(&value, in.word().c_str(), m);
    return const_double_from_real_value(value, m);
  }

  rtx operation(machine_mode m, const std::string &flags) {
    std::string name = in.word();
    int code = std::find_if(rtx_name, rtx_name + NUM_RTX_CODE,
                            [&](const char *known) { return name == known; }) -
               rtx_name;
    if (code == NUM_RTX_CODE)
      refuse("this GCC has no code `" + name + "`");
    rtx x = with_flags(rtx_alloc(rtx_code(code)), flags);
    PUT_MODE_RAW(x, m);
    const char *format = GET_RTX_FORMAT(code);
    // An asm's last operand is its location.
    int count = GET_RTX_LENGTH(code) - (code == ASM_OPERANDS || code == ASM_INPUT);
    for (int i = 0; i < count; i++)
      operand(x, i, format[i]);
    if (in.word() != "end")
      refuse("`" + name + "` has too many operands");
    switch (code) {
    case PC:
      return pc_rtx;
    case RETURN:
      return ret_rtx;
    case SIMPLE_RETURN:
      return simple_return_rtx;
    case CONST_VECTOR:
      if (!VECTOR_MODE_P(m) || maybe_ne(XVECLEN(x, 0), GET_MODE_NUNITS(m)))
        refuse("the vector's length is not that of its mode");
      return gen_rtx_CONST_VECTOR(m, XVEC(x, 0));
    case ASM_OPERANDS:
      ASM_OPERANDS_SOURCE_LOCATION(x) = UNKNOWN_LOCATION;
      return x;
    case ASM_INPUT:
      ASM_INPUT_SOURCE_LOCATION(x) = UNKNOWN_LOCATION;
      return x;
    default:
      return x;
    }
  }

  void operand(rtx x, int i, char format) {
    if (format == '0') {
      XEXP(x, i) = NULL_RTX;
      return;
    }
    std::string form = in.word();
    if (format == 'e') {
      XEXP(x, i) = expr(form);
    } else if (format == 'E' && form == "vector") {
      std::vector<rtx> elements(in.number());
      std::generate(elements.begin(), elements.end(), [this] { return expr(); });
      XVEC(x, i) = rtvec_alloc(elements.size());
      std::copy(elements.begin(), elements.end(), XVEC(x, i)->elem);
    } else if (format == 's' && form == "string") {
      XSTR(x, i) = ggc_strdup(in.bytes().c_str());
    } else if (format == 'i' && form == "word") {
      XINT(x, i) = enumerator(GET_CODE(x), in.word());
    } else if (format == 'p' && form == "word") {
      SUBREG_BYTE(x) = in.number();
    } else {
      refuse(std::string("operand ") + std::to_string(i + 1) + " of `" + GET_RTX_NAME(GET_CODE(x)) +
             "` is missing, or is of the wrong kind");
    }
  }

  int enumerator(rtx_code code ATTRIBUTE_UNUSED, const std::string &name) {
#if NUM_UNSPECV_VALUES > 0
    for (int value = 0; value < NUM_UNSPECV_VALUES && code == UNSPEC_VOLATILE; value++)
      if (name == unspecv_strings[value])
        return value;
#endif
#if NUM_UNSPEC_VALUES > 0
    for (int value = 0; value < NUM_UNSPEC_VALUES; value++)
      if (name == unspec_strings[value])
        return value;
#endif
    if (name.find_first_not_of("-0123456789") != std::string::npos)
      refuse("the target has no unspec `" + name + "`");
    return atoi(name.c_str());
  }
};

} // namespace
