// Applies an edit script. `script/mod.rs` writes it and lists its steps.
//
// The steps that can be refused come first and change nothing, so a script applies whole or not at
// all.

namespace {

class editor : preparer {
public:
  explicit editor(const std::string &script) : preparer(script) {}

  void run() {
    for (std::string step = in.word(); step != "commit"; step = in.word())
      prepare(step);
    validate();
    commit();
    while (!in.done())
      rearrange(in.word());
    finish();
  }

private:
  const bool has_cfg = cfun->curr_properties & PROP_cfg;
  const bool had_dominators = has_cfg && dom_info_available_p(CDI_DOMINATORS);
  std::map<long, basic_block> new_blocks;
  std::set<basic_block> rerouted;
  bool has_new_cfg = false;

  static void forget_memory(rtx_insn *insn) {
    subrtx_var_iterator::array_type array;
    FOR_EACH_SUBRTX_VAR (iterator, array, PATTERN(insn), NONCONST)
      if (*iterator && MEM_P(*iterator)) {
        set_mem_expr(*iterator, NULL_TREE);
        clear_mem_offset(*iterator);
        set_mem_alias_set(*iterator, 0);
        MEM_READONLY_P(*iterator) = 0;
      }
  }

  void commit() {
    if (has_cfg) {
      free_dominance_info(CDI_DOMINATORS);
      free_dominance_info(CDI_POST_DOMINATORS);
    }
    for (const change &wanted : changes) {
      rtx_insn *insn = wanted.insn;
      if (wanted.pattern)
        PATTERN(insn) = wanted.pattern;
      if (!INSN_P(insn))
        continue;
      PUT_MODE_RAW(with_flags(insn, wanted.flags), wanted.mode);
      REG_NOTES(insn) = wanted.notes;
      if (CALL_P(insn))
        CALL_INSN_FUNCTION_USAGE(insn) = wanted.usage;
      if (wanted.pattern)
        INSN_CODE(insn) = -1;
      if (wanted.pattern && JUMP_P(insn) && !tablejump_p(insn, nullptr, nullptr)) {
        JUMP_LABEL(insn) = NULL_RTX;
        if (returnjump_p(insn))
          set_return_jump_label(insn);
      }
    }
  }

  basic_block block() {
    long id = in.number();
    return id < 0 ? new_blocks.at(id) : BASIC_BLOCK_FOR_FN(cfun, id);
  }

  void rearrange(const std::string &step) {
    if (step == "forget")
      forget_memory(item());
    else if (step == "delete")
      delete_insn(item());
    else if (step == "chain")
      link_chain();
    else if (step == "blocks")
      set_blocks();
    else if (step == "edge")
      change_edge();
    else
      remove_block();
  }

  void link_chain() {
    rtx_insn *previous = nullptr;
    for (long count = in.number(); count > 0; count--) {
      rtx_insn *insn = item();
      // The blocks claim their notes again, and the others are between blocks.
      if (has_cfg && NOTE_P(insn))
        set_block_for_insn(insn, nullptr);
      SET_PREV_INSN(insn) = previous;
      SET_NEXT_INSN(insn) = nullptr;
      if (previous)
        SET_NEXT_INSN(previous) = insn;
      else
        set_first_insn(insn);
      previous = insn;
    }
    set_last_insn(previous);
  }

  void set_blocks() {
    basic_block previous = ENTRY_BLOCK_PTR_FOR_FN(cfun);
    for (long count = in.number(); count > 0; count--) {
      long id = in.number();
      rtx_insn *head = item(), *note = item(), *end = item();
      basic_block bb =
          id < 0 ? new_blocks[id] = add_block(head, note, previous) : BASIC_BLOCK_FOR_FN(cfun, id);
      if (bb->prev_bb != previous) {
        unlink_block(bb);
        link_block(bb, previous);
      }
      if (id >= 0)
        BB_HEAD(bb) = head;
      BB_END(bb) = end;
      for (rtx_insn *insn = BB_HEAD(bb); insn != NEXT_INSN(end); insn = NEXT_INSN(insn))
        if (INSN_P(insn) && BLOCK_FOR_INSN(insn))
          df_insn_change_bb(insn, bb);
        else if (!BARRIER_P(insn))
          set_block_for_insn(insn, bb);
      df_set_bb_dirty(bb);
      previous = bb;
    }
    // A new block is in the text section of the one that it is in front of.
    for (const auto &each : new_blocks) {
      if (BB_PARTITION(ENTRY_BLOCK_PTR_FOR_FN(cfun)->next_bb) == BB_UNPARTITIONED)
        break;
      basic_block old = each.second;
      while (old != previous && BB_PARTITION(old) == BB_UNPARTITIONED)
        old = old->next_bb;
      while (old->prev_bb && BB_PARTITION(old) == BB_UNPARTITIONED)
        old = old->prev_bb;
      BB_COPY_PARTITION(each.second, old);
    }
  }

  // GCC makes the block's note itself, beside the filler that stands in for it.
  basic_block add_block(rtx_insn *head, rtx_insn *filler, basic_block after) {
    basic_block bb = create_basic_block(head, filler, after);
    bb->count = profile_count::zero();
    if (current_loops)
      add_bb_to_loop(bb, current_loops->tree_root);
    has_new_cfg = true;
    return bb;
  }

  // The entry block stands for "none" at either end.
  void change_edge() {
    basic_block from = block(), old_to = block(), to = block();
    bool falls_through = in.number();
    has_new_cfg = true;
    edge e = old_to->index == ENTRY_BLOCK ? nullptr : find_edge(from, old_to);
    if (to->index == ENTRY_BLOCK) {
      if (e)
        remove_edge(e);
      rerouted.insert(from);
      return;
    }
    if (e) {
      redirect_hidden_table(from, old_to, to);
      if (to != old_to)
        e = redirect_edge_succ_nodup(e, to);
    } else if (old_to->index == ENTRY_BLOCK) {
      bool is_tail_call = CALL_P(BB_END(from)) && SIBLING_CALL_P(BB_END(from));
      make_edge(from, to, is_tail_call ? EDGE_SIBCALL | EDGE_ABNORMAL : 0);
      e = find_edge(from, to);
      rerouted.insert(from);
    } else {
      return;
    }
    e->flags &= ~(EDGE_FALLTHRU | EDGE_CROSSING);
    e->flags |= falls_through ? EDGE_FALLTHRU : 0;
    if (to->index != EXIT_BLOCK && BB_PARTITION(from) != BB_PARTITION(to))
      e->flags |= EDGE_CROSSING;
    if (JUMP_P(BB_END(from)) && crtl->has_bb_partition)
      CROSSING_JUMP_P(BB_END(from)) = has_crossing_edge(from);
  }

  static bool has_crossing_edge(basic_block bb) {
    for (edge e : bb->succs)
      if (e->flags & EDGE_CROSSING)
        return true;
    return false;
  }

  static void redirect_hidden_table(basic_block from, basic_block old_to, basic_block to) {
    rtx_jump_table_data *table;
    if (current_ir_type() != IR_RTL_CFGLAYOUT || !tablejump_p(BB_END(from), nullptr, &table))
      return;
    rtvec labels = table->get_labels();
    for (int i = 0; i < GET_NUM_ELEM(labels); i++)
      if (XEXP(RTVEC_ELT(labels, i), 0) == BB_HEAD(old_to))
        RTVEC_ELT(labels, i) = gen_rtx_LABEL_REF(Pmode, block_label(to));
  }

  // Its items have been deleted or moved, but for the note, which has left the chain.
  void remove_block() {
    basic_block bb = block();
    while (EDGE_COUNT(bb->preds))
      remove_edge(EDGE_PRED(bb, 0));
    while (EDGE_COUNT(bb->succs))
      remove_edge(EDGE_SUCC(bb, 0));
    if (current_loops) {
      if (bb->loop_father->header == bb || bb->loop_father->latch == bb)
        mark_loop_for_removal(bb->loop_father);
      remove_bb_from_loops(bb);
    }
    df_bb_delete(bb->index);
    expunge_block(bb);
    has_new_cfg = true;
  }

  void finish() {
    for (const change &wanted : changes)
      if (wanted.prelude)
        emit_insn_before_setloc(wanted.prelude, wanted.insn, INSN_LOCATION(wanted.insn));
    for (const change &wanted : changes)
      if (INSN_P(wanted.insn) && (has_cfg || BLOCK_FOR_INSN(wanted.insn))) {
        df_insn_rescan(wanted.insn);
        df_notes_rescan(wanted.insn);
      }
    rebuild_jump_labels(get_insns());
    if (has_cfg)
      finish_cfg();
    if (INSN_ADDRESSES_SET_P())
      shorten_branches(get_insns());
  }

  void finish_cfg() {
    for (const change &wanted : changes)
      if (JUMP_P(wanted.insn))
        follow_jump(wanted.insn);
    for (basic_block bb : rerouted)
      if (bb->next_bb && EDGE_COUNT(bb->succs))
        set_probabilities(bb);
    // The script counts new blocks downwards, so this takes them in the order of the chain.
    for (auto each = new_blocks.rbegin(); each != new_blocks.rend(); ++each)
      for (edge e : each->second->preds)
        each->second->count += e->count();
    has_new_cfg |= purge_all_dead_edges();
    if (has_new_cfg) {
      delete_unreachable_blocks();
      fixup_partitions();
      calculate_dominance_info(CDI_DOMINATORS);
      if (current_loops)
        fix_loop_structure(nullptr);
    }
    if (had_dominators)
      calculate_dominance_info(CDI_DOMINATORS);
    else
      free_dominance_info(CDI_DOMINATORS);
    // Later passes trust the notes that say where registers die. In stack form they are pops.
    if (df && !is_stack_form()) {
      df_note_add_problem();
      df_analyze();
      df_finish_pass(false);
    }
    if (flag_checking)
      verify_flow_info();
  }

  static void follow_jump(rtx_insn *jump) {
    basic_block bb = BLOCK_FOR_INSN(jump);
    if (current_ir_type() == IR_RTL_CFGLAYOUT && simplejump_p(jump) && single_succ_p(bb) &&
        !CROSSING_JUMP_P(jump)) {
      // This mode has edges in the place of unconditional jumps.
      delete_insn(jump);
      single_succ_edge(bb)->flags |= EDGE_FALLTHRU;
    } else if (rtx note = find_reg_note(jump, REG_BR_PROB, NULL_RTX)) {
      if (EDGE_COUNT(bb->succs) == 2 && any_condjump_p(jump)) {
        BRANCH_EDGE(bb)->probability = profile_probability::from_reg_br_prob_note(XINT(note, 0));
        FALLTHRU_EDGE(bb)->probability = BRANCH_EDGE(bb)->probability.invert();
      }
    }
  }

  static void set_probabilities(basic_block bb) {
    for (edge e : bb->succs)
      if (single_succ_p(bb))
        e->probability = profile_probability::always();
      else if (!e->probability.initialized_p())
        e->probability =
            profile_probability::guessed_always().apply_scale(1, EDGE_COUNT(bb->succs));
    if (EDGE_COUNT(bb->succs) == 2 && any_condjump_p(BB_END(bb)))
      update_br_prob_note(bb);
  }
};

} // namespace
