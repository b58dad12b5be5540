// regraft's GCC plugin: prints each function at the points that regraft names, and applies the
// edit script that comes back. It makes no decisions and reads no dump syntax.

#include <sys/socket.h>
#include <sys/un.h>

#define INCLUDE_ALGORITHM
#define INCLUDE_FUNCTIONAL
#define INCLUDE_MAP
#define INCLUDE_MEMORY
#define INCLUDE_SET
#define INCLUDE_STRING
#define INCLUDE_VECTOR
#include "gcc-plugin.h"
#include "plugin-version.h"

// GCC's headers must come in this order.
#include "backend.h"
#include "target.h"
#include "rtl.h"
#include "tree.h"
#include "cfghooks.h"
#include "df.h"
#include "memmodel.h"
#include "tm_p.h"
#include "stringpool.h"
#include "insn-config.h"
#include "regs.h"
#include "emit-rtl.h"
#include "recog.h"
#include "cgraph.h"
#include "diagnostic-core.h"
#include "fold-const.h"
#include "varasm.h"
#include "expr.h"
#include "cfgrtl.h"
#include "cfgloop.h"
#include "cfgcleanup.h"
#include "output.h"
#include "insn-addr.h"
#include "function-abi.h"
#include "print-rtl.h"
#include "rtl-iter.h"
#include "context.h"
#include "pass_manager.h"
#include "tree-pass.h"
#include "opts.h"
#include "toplev.h"

#include "channel.h"
#include "callees.h"
#include "describe.h"
#include "build.h"
#include "prepare.h"
#include "apply.h"

int plugin_is_GPL_compatible;

namespace {

channel regraft;

void give_up() { exit(FATAL_EXIT_CODE); }

// Points, as "before NAME" or "after NAME".
std::set<std::string> watched;
bool wants_details;
callees known_callees;
// The pass that ran last, until the next gate shows that it has finished.
std::string running;
std::set<std::string> have_run;

// A pass goes by the suffix of its dump file. Those without one have no point.
std::string dump_name(const opt_pass *pass) {
  if (pass->type != RTL_PASS || pass->name[0] == '*' || pass->static_pass_number <= 0 || pass->sub)
    return "";
  return g->get_dumps()->get_dump_file_info(pass->static_pass_number)->suffix + 1;
}

void list_passes(const opt_pass *pass, std::string &list) {
  for (; pass; pass = pass->next) {
    list += dump_name(pass) + " ";
    list_passes(pass->sub, list);
  }
}

// With -save-temps, a first run only preprocesses and never gets here.
void start_unit(void *, void *) {
  if (!regraft.open())
    fatal_error(UNKNOWN_LOCATION, "cannot reach regraft: %m");
  std::string hello = std::to_string(UNITS_PER_WORD) + " ";
  list_passes(g->get_passes()->all_passes, hello);
  hello += std::string("\n") + main_input_filename;
  tokens reply(regraft.ask("hello", hello));
  while (!reply.done()) {
    std::string word = reply.word();
    if (word == "details")
      wants_details = true;
    else if (word == "callee")
      known_callees.read(reply);
    else
      watched.insert(word + " " + reply.word());
  }
}

void visit(const std::string &point) {
  if (!watched.count(point) || seen_error())
    return;
  known_callees.stop_pretending();
  std::string script =
      regraft.ask("function", "point " + point + "\n" + describe_function(wants_details));
  if (script.empty())
    return;
  try {
    editor(script).run();
  } catch (const refusal &refused) {
    regraft.ask("refused", std::to_string(refused.place) + " " + refused.cause);
  }
}

// GCC asks about every pass, even one that will not run, so this sees the end of the one before.
void gate(void *will_run, void *) {
  if (!cfun)
    return;
  std::string finished;
  finished.swap(running);
  if (!finished.empty())
    visit("after " + finished);
  if (*static_cast<bool *>(will_run)) {
    running = dump_name(current_pass);
    if (running.empty())
      return;
    have_run.insert(running);
    if (running == "expand")
      known_callees.pretend();
    visit("before " + running);
  }
}

void finish_unit(void *, void *) {
  std::string names;
  for (const std::string &name : have_run)
    names += name + " ";
  if (!seen_error())
    regraft.ask("end", names);
}

// With -g, an object records the command line, which must be the user's own.
void forget_own_options() {
  for (unsigned index = 0; index < save_decoded_options_count; index++) {
    cl_decoded_option &option = save_decoded_options[index];
    if (option.opt_index == OPT_fplugin_ && strstr(option.arg, "/regraft.so"))
      option.opt_index = OPT_SPECIAL_ignore;
  }
}

} // namespace

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *version) {
  // The default check also compares configure's arguments, which relocated builds change.
  if (strcmp(version->basever, gcc_version.basever) ||
      strcmp(version->datestamp, gcc_version.datestamp))
    return 1;
  forget_own_options();
  register_callback(plugin->base_name, PLUGIN_START_UNIT, start_unit, nullptr);
  register_callback(plugin->base_name, PLUGIN_OVERRIDE_GATE, gate, nullptr);
  register_callback(plugin->base_name, PLUGIN_FINISH_UNIT, finish_unit, nullptr);
  return 0;
}
