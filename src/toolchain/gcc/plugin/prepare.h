// The steps of an edit script that can be refused. They make and validate insns, and change
// nothing.

namespace {

class preparer : protected builder {
protected:
  explicit preparer(const std::string &script) : builder(script) {}

  struct change {
    long place;
    rtx_insn *insn;
    std::string flags;
    machine_mode mode;
    rtx pattern, notes, usage;
    // Insns that must come just before it.
    rtx_insn *prelude;
  };

  std::vector<change> changes;

  void prepare(const std::string &step) {
    place = in.number();
    if (step == "change") {
      read_change(item());
      return;
    }
    rtx_insn *&made = items[in.number()];
    start_sequence();
    if (step == "label")
      made = emit_label(gen_label_rtx());
    else if (step == "barrier")
      made = emit_barrier();
    else if (step == "filler")
      made = emit_note(NOTE_INSN_DELETED);
    else if (step == "debug_insn")
      made = emit_debug_insn(gen_rtx_USE(VOIDmode, const0_rtx));
    else
      made = (step == "jump_insn"   ? emit_jump_insn(pc_rtx)
              : step == "call_insn" ? emit_call_insn(pc_rtx)
                                    : emit_insn(pc_rtx));
    end_sequence();
    if (INSN_P(made)) {
      auto near = items.find(in.number());
      INSN_LOCATION(made) = near != items.end() && INSN_P(near->second)
                                ? INSN_LOCATION(near->second)
                                : UNKNOWN_LOCATION;
      read_change(made);
    }
  }

  void read_change(rtx_insn *insn) {
    change wanted = {place, insn, in.word(), mode(), expr(), NULL_RTX, NULL_RTX, nullptr};
    wanted.notes = list(true);
    wanted.usage = list(false);
    if (wanted.pattern)
      complete_asm(wanted.pattern, insn);
    changes.push_back(wanted);
  }

  rtx list(bool is_notes) {
    rtx first = NULL_RTX, *end = &first;
    for (long count = in.number(); count > 0; count--, end = &XEXP(*end, 1)) {
      std::string form = in.word();
      if (form == "entry") {
        rtx_insn *insn = item();
        *end = shallow_copy_rtx(entries(insn).at(in.number()));
        if (GET_CODE(*end) == EXPR_LIST && XEXP(*end, 0))
          XEXP(*end, 0) = copy_rtx(XEXP(*end, 0));
      } else {
        machine_mode kind = is_notes ? machine_mode(note_kind()) : mode();
        *end = form == "number" ? gen_rtx_INT_LIST(kind, in.number(), NULL_RTX)
                                : gen_rtx_EXPR_LIST(kind, expr(), NULL_RTX);
      }
      XEXP(*end, 1) = NULL_RTX;
    }
    return first;
  }

  int note_kind() {
    std::string name = in.word();
    for (int kind = 0; kind < REG_NOTE_MAX; kind++)
      if (name == GET_REG_NOTE_NAME(kind))
        return kind;
    refuse("this GCC has no note `" + name + "`");
  }

  // GCC knows that the outputs belong to one asm by their sharing its vectors.
  static void complete_asm(rtx pattern, rtx_insn *insn) {
    rtx first = NULL_RTX;
    subrtx_var_iterator::array_type array;
    FOR_EACH_SUBRTX_VAR (iterator, array, pattern, NONCONST) {
      rtx x = *iterator;
      if (!x || GET_CODE(x) != ASM_OPERANDS)
        continue;
      first = first ? first : x;
      ASM_OPERANDS_INPUT_VEC(x) = ASM_OPERANDS_INPUT_VEC(first);
      ASM_OPERANDS_INPUT_CONSTRAINT_VEC(x) = ASM_OPERANDS_INPUT_CONSTRAINT_VEC(first);
      ASM_OPERANDS_LABEL_VEC(x) = ASM_OPERANDS_LABEL_VEC(first);
      if (ASM_OPERANDS_SOURCE_LOCATION(x) == UNKNOWN_LOCATION)
        ASM_OPERANDS_SOURCE_LOCATION(x) = INSN_LOCATION(insn);
    }
  }

  // Tries each new pattern in its insn, and puts the old one back. GCC may add the clobbers that it
  // lacks.
  void validate() {
    scoped<int> volatile_memory(volatile_ok, 1);
    for (change &wanted : changes) {
      if (!wanted.pattern || !NONDEBUG_INSN_P(wanted.insn) || GET_CODE(wanted.pattern) == USE ||
          GET_CODE(wanted.pattern) == CLOBBER || GET_CODE(wanted.pattern) == ASM_INPUT)
        continue;
      place = wanted.place;
      scoped<rtx> pattern(PATTERN(wanted.insn), wanted.pattern);
      scoped<int> code(INSN_CODE(wanted.insn), -1);
      bool is_invalid = insn_invalid_p(wanted.insn, false);
      if (is_invalid && (load_constant(wanted) || copy_parts(wanted)))
        is_invalid = insn_invalid_p(wanted.insn, false);
      wanted.pattern = PATTERN(wanted.insn);
      recog_data.insn = nullptr;
      if (is_invalid)
        refuse(INSN_CODE(wanted.insn) >= 0 || recog(wanted.pattern, wanted.insn, nullptr) >= 0
                   ? "the operands do not satisfy the instruction's constraints"
                   : "the target has no instruction with this pattern");
    }
  }

  // Few targets can set a register to any floating-point number, so GCC is asked how it would.
  static bool load_constant(change &wanted) {
    rtx set = PATTERN(wanted.insn);
    if (GET_CODE(set) != SET || !CONST_DOUBLE_AS_FLOAT_P(SET_SRC(set)) || !can_create_pseudo_p())
      return false;
    rtx value = gen_reg_rtx(GET_MODE(SET_SRC(set)));
    start_sequence();
    emit_move_insn(value, SET_SRC(set));
    wanted.prelude = get_insns();
    end_sequence();
    unshare_all_rtl_in_chain(wanted.prelude);
    SET_SRC(set) = value;
    return true;
  }

  // Nor has every mode a move: GCC copies a complex number in parts, or as an integer.
  static bool copy_parts(change &wanted) {
    rtx set = PATTERN(wanted.insn);
    if (GET_CODE(set) != SET || !REG_P(SET_DEST(set)) || !REG_P(SET_SRC(set)) ||
        GET_MODE(SET_DEST(set)) != GET_MODE(SET_SRC(set)) || !can_create_pseudo_p())
      return false;
    start_sequence();
    emit_move_insn(SET_DEST(set), SET_SRC(set));
    unshare_all_rtl_in_chain(get_insns());
    PATTERN(wanted.insn) = PATTERN(get_last_insn());
    remove_insn(get_last_insn());
    wanted.prelude = get_insns();
    end_sequence();
    return true;
  }
};

} // namespace
