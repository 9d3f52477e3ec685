//! Gives spare memory back to the system as images come and go.
//!
//! Idle blocks and the C allocator's free lists only ever grow: each size of image leaves blocks that suit no other,
//! and thumbnails that stay pin the gaps between them. Fresh pages are slow, so neither is emptied for each image.

const IMAGES_BETWEEN_SWEEPS: usize = 16;

#[derive(Default)]
pub struct Sweeper {
    images: usize,
}

impl Sweeper {
    pub fn note_image(&mut self) {
        self.images += 1;
        if self.images.is_multiple_of(IMAGES_BETWEEN_SWEEPS) {
            std::thread::spawn(|| {
                crate::pixels::release_idle_memory();
                trim_heap();
            });
        }
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn trim_heap() {
    // SAFETY: it is declared as in malloc.h, and touches only memory that is free.
    unsafe extern "C" {
        safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
    }
    malloc_trim(0);
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn trim_heap() {}
