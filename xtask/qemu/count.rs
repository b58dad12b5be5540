//! A plugin for qemu-user 7.2 that prints how many instructions a program has executed.
//!
//! Debian ships no header for the interface. The program must have one thread.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU64, Ordering};

type Block = *mut c_void;

/// `QEMU_PLUGIN_INLINE_ADD_U64`.
const ADD: c_int = 0;

unsafe extern "C" {
    fn qemu_plugin_register_vcpu_tb_trans_cb(id: u64, call: extern "C" fn(u64, Block));
    fn qemu_plugin_register_vcpu_tb_exec_inline(block: Block, op: c_int, to: *mut u64, add: u64);
    fn qemu_plugin_register_atexit_cb(
        id: u64,
        call: extern "C" fn(u64, *mut c_void),
        data: *mut c_void,
    );
    fn qemu_plugin_tb_n_insns(block: Block) -> usize;
}

static COUNT: AtomicU64 = AtomicU64::new(0);

#[unsafe(export_name = "qemu_plugin_version")]
pub static VERSION: c_int = 1;

#[unsafe(no_mangle)]
pub extern "C" fn qemu_plugin_install(
    id: u64,
    _: *const c_void,
    _: c_int,
    _: *const *const c_char,
) -> c_int {
    // SAFETY: qemu has just given out `id`, and both functions have the types that it calls.
    unsafe {
        qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
        qemu_plugin_register_atexit_cb(id, exited, null_mut());
    }
    0
}

extern "C" fn translated(_: u64, block: Block) {
    // SAFETY: `block` is valid during this call, and `COUNT` for ever.
    unsafe {
        let insns = qemu_plugin_tb_n_insns(block) as u64;
        qemu_plugin_register_vcpu_tb_exec_inline(block, ADD, COUNT.as_ptr(), insns);
    }
}

extern "C" fn exited(_: u64, _: *mut c_void) {
    eprintln!("\n{}", COUNT.load(Ordering::Relaxed));
}
