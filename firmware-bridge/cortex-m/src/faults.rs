//! A board resets after any fault. That withdraws the PIN, and the host is told that the link has ended.

use core::arch::naked_asm;

use qcrypt_boot::restart;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    restart()
}

// A handler in Rust would push to the stack, which may be what overflowed.
#[unsafe(naked)]
#[unsafe(export_name = "HardFault")]
extern "C" fn hard_fault() -> ! {
    naked_asm!("b {}", sym restart)
}

// A chip leaves this fault disabled, and takes a hard fault in its place. Renode does not.
#[unsafe(naked)]
#[unsafe(export_name = "MemoryManagement")]
extern "C" fn memory_fault() -> ! {
    naked_asm!("b {}", sym restart)
}

#[cortex_m_rt::exception]
unsafe fn NonMaskableInt() {
    restart()
}
