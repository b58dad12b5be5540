// Prints the current function: a line "KEY VALUE" for each fact, an empty line, and its insns.

namespace {

// As in "0-5,36-36,".
template <typename Test> void print_registers(FILE *out, const char *key, Test test) {
  fprintf(out, "%s ", key);
  for (unsigned first = 0, end; first < FIRST_PSEUDO_REGISTER; first = end + 1) {
    for (end = first; end < FIRST_PSEUDO_REGISTER && test(end);)
      end++;
    if (end > first)
      fprintf(out, "%u-%u,", first, end - 1);
  }
  fputc('\n', out);
}

bool is_allocatable(unsigned regno) {
  return !fixed_regs[regno] && TEST_HARD_REG_BIT(accessible_reg_set, regno);
}

bool is_stack_form() {
#ifdef STACK_REGS
  return regstack_completed;
#else
  return false;
#endif
}

void print_register_facts(FILE *out) {
  print_registers(out, "allocatable", is_allocatable);
  print_registers(out, "clobbered", [](unsigned regno) {
    return default_function_abi.clobbers_at_least_part_of_reg_p(regno);
  });
  if (df) {
    print_registers(out, "always-live", [](unsigned regno) {
      return bitmap_bit_p(&df->regular_block_artificial_uses, regno);
    });
    print_registers(out, "live-at-exit",
                    [](unsigned regno) { return bitmap_bit_p(df->exit_block_uses, regno); });
  }
  std::set<machine_mode> modes;
  for (int regno = LAST_VIRTUAL_REGISTER + 1; regno < max_reg_num() && !reload_completed; regno++)
    if (regno_reg_rtx[regno])
      modes.insert(GET_MODE(regno_reg_rtx[regno]));
  for (machine_mode mode : modes)
    print_registers(out, (std::string("class ") + GET_MODE_NAME(mode)).c_str(),
                    [mode](unsigned regno) {
                      return is_allocatable(regno) && targetm.hard_regno_mode_ok(regno, mode);
                    });
}

void print_callees(FILE *out) {
  std::set<tree> seen;
  for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
    rtx note = CALL_P(insn) ? find_reg_note(insn, REG_CALL_DECL, NULL_RTX) : NULL_RTX;
    rtx symbol = note ? XEXP(note, 0) : NULL_RTX;
    if (!symbol || !seen.insert(SYMBOL_REF_DECL(symbol)).second)
      continue;
    if (cgraph_rtl_info *info = callees::compiled(SYMBOL_REF_DECL(symbol)))
      print_registers(
          out, (std::string("callee ") + XSTR(symbol, 0)).c_str(),
          [info](unsigned regno) { return TEST_HARD_REG_BIT(info->function_used_regs, regno); });
  }
}

void print_float_facts(FILE *out) {
  const std::pair<bool, const char *> options[] = {
      {flag_associative_math, "associative-math"},
      {flag_reciprocal_math, "reciprocal-math"},
      {flag_finite_math_only, "finite-math-only"},
      {flag_signed_zeros, "signed-zeros"},
      {flag_trapping_math, "trapping-math"},
      {flag_rounding_math, "rounding-math"},
      {flag_signaling_nans, "signaling-nans"},
      {flag_unsafe_math_optimizations, "unsafe-math-optimizations"},
  };
  fputs("float", out);
  for (const auto &option : options)
    if (option.first)
      fprintf(out, " %s", option.second);
  fputc('\n', out);
}

// The bytes that a symbol of either constant pool or a switch's table of values stands for, if they
// are known before linking.
bool constant_bytes(const_rtx symbol, auto_vec<target_unit> &bytes) {
  unsigned size;
  if (CONSTANT_POOL_ADDRESS_P(symbol)) {
    machine_mode mode = get_pool_mode(symbol);
    return GET_MODE_SIZE(mode).is_constant(&size) &&
           (bytes.reserve(size),
            native_encode_rtx(mode, get_pool_constant(symbol), bytes, 0, size));
  }
  tree object = SYMBOL_REF_DECL(symbol);
  bool is_table = object && VAR_P(object) && DECL_ARTIFICIAL(object) && TREE_READONLY(object) &&
                  !TREE_PUBLIC(object);
  if (!TREE_CONSTANT_POOL_ADDRESS_P(symbol) && !is_table)
    return false;
  tree value = DECL_INITIAL(object);
  if (!value || value == error_mark_node)
    return false;
  HOST_WIDE_INT length = int_size_in_bytes(TREE_TYPE(value));
  if (length <= 0 || length > INT_MAX)
    return false;
  bytes.safe_grow_cleared(length);
  return native_encode_initializer(value, bytes.address(), length) == length;
}

void print_constants(FILE *out) {
  std::set<const_rtx> seen;
  subrtx_iterator::array_type array;
  for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn))
    if (NONDEBUG_INSN_P(insn))
      FOR_EACH_SUBRTX (iterator, array, PATTERN(insn), ALL) {
        auto_vec<target_unit> bytes;
        if (!SYMBOL_REF_P(*iterator) || !seen.insert(*iterator).second ||
            !constant_bytes(*iterator, bytes))
          continue;
        fprintf(out, "constant %s", XSTR(*iterator, 0));
        for (target_unit byte : bytes)
          fprintf(out, " %u", byte);
        fputc('\n', out);
      }
}

// In cfglayout mode a jump table is not in the chain.
void print_tables(FILE *out) {
  for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
    rtx_jump_table_data *table;
    if (current_ir_type() != IR_RTL_CFGLAYOUT || !tablejump_p(insn, NULL, &table))
      continue;
    fprintf(out, "table %d", INSN_UID(insn));
    rtvec labels = table->get_labels();
    for (int entry = 0; entry < GET_NUM_ELEM(labels); entry++)
      fprintf(out, " %d", INSN_UID(label_ref_label(RTVEC_ELT(labels, entry))));
    fputc('\n', out);
  }
}

template <typename T> class scoped {
public:
  scoped(T &variable, T value) : variable(variable), old(variable) { variable = value; }
  ~scoped() { variable = old; }

private:
  T &variable;
  T old;
};

void print_insns(FILE *out, bool with_details) {
  dump_flags_t flags = with_details ? TDF_BLOCKS | TDF_DETAILS : TDF_NONE;
  scoped<dump_flags_t> same_flags(dump_flags, flags);
  scoped<int> no_pointers(flag_dump_noaddr, 1);
  scoped<int> uids(flag_dump_unnumbered, 0), links(flag_dump_unnumbered_links, 0);
  // Between passes GCC's live sets may be stale, and bringing them up to date can change the code.
  scoped<df_d *> no_dataflow(df, nullptr);
  print_rtl_with_bb(out, get_insns(), flags);
}

std::string describe_function(bool with_details) {
  char *buffer;
  size_t size;
  FILE *out = open_memstream(&buffer, &size);
  fprintf(out, "symbol %s\n", IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(current_function_decl)));
  fprintf(out, "name %s\n", current_function_name());
  fprintf(out, "number %d\n", current_function_funcdef_no);
  fprintf(out, "form %s\n", is_stack_form() ? "stack" : reload_completed ? "allocated" : "virtual");
  fprintf(out, "frame-size " HOST_WIDE_INT_PRINT_DEC "\n", constant_lower_bound(get_frame_size()));
  fprintf(out, "next-register %d\n", max_reg_num());
  if (profile_status_for_fn(cfun) == PROFILE_READ &&
      ENTRY_BLOCK_PTR_FOR_FN(cfun)->count.ipa().initialized_p())
    fprintf(out, "count %" PRId64 "\n", ENTRY_BLOCK_PTR_FOR_FN(cfun)->count.ipa().to_gcov_type());
  if (cfun->curr_properties & PROP_cfg)
    fputs("cfg\n", out);
  print_register_facts(out);
  print_callees(out);
  print_float_facts(out);
  print_constants(out);
  print_tables(out);
  fputc('\n', out);
  print_insns(out, with_details);
  fclose(out);
  std::string text(buffer, size);
  free(buffer);
  return text;
}

} // namespace
