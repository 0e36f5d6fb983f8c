//! The library that makes a program its own fork server; `build.rs` compiles it.
//!
//! It takes over once the program's shared libraries are loaded and constructed. The program's
//! own constructors and `main` run in each fork, with the job's arguments, directory and streams.

#![no_std]

mod libc;
#[allow(dead_code)]
#[path = "../serve.rs"]
mod serve;

use core::ffi::{CStr, c_char, c_int, c_void};

type Pointer = *mut c_void;
type StartMain = unsafe extern "C" fn(Pointer, c_int, *mut *mut c_char, Pointer, Pointer, Pointer, Pointer) -> c_int;

#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_start_main(
    main: Pointer,
    _argc: c_int,
    argv: *mut *mut c_char,
    init: Pointer,
    fini: Pointer,
    loader_fini: Pointer,
    stack_end: Pointer,
) -> c_int {
    unsafe {
        let real: StartMain = core::mem::transmute(libc::dlsym(libc::RTLD_NEXT, c"__libc_start_main".as_ptr()));
        let traced = CStr::from_ptr(*argv.add(1)) == c"traced";
        let on_child = libc::signal(libc::SIGCHLD, 0);
        // Forks would share a file's offset, and lose a thread.
        let first_free = libc::dup(0);
        libc::close(first_free);
        let threaded = libc::dlsym(core::ptr::null_mut(), c"__libc_single_threaded".as_ptr()).cast::<u8>();
        let unfit = first_free != 3 || threaded.as_ref() == Some(&0);
        serve::answer(traced, [c_int::from(unfit) << 8, 0, 0, 0]);

        let request = serve::serve(traced, &mut |_| libc::fork());
        libc::signal(libc::SIGCHLD, on_child);
        request.enter();
        request.close_streams();
        libc::close(serve::CONTROL);
        libc::close(serve::CHILDREN);
        libc::environ = request.envp;
        real(main, request.argc, request.argv, init, fini, loader_fini, stack_end)
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe { libc::_exit(127) }
}
