//! The real window on a GPU that fails, through the stand-in driver.

use std::process::Command;

use serde_json::Value;

use crate::editor::{FLAT, INVERTED, Sandbox};
use crate::real_moves::{color, export};
use crate::stand_ins::Driver;
use crate::x11::{Display, Window};

crate::trials![
    real_takeover_keeps_the_edits_and_retry_returns,
    real_takeover_from_a_panic_or_an_old_driver,
    real_frames_take_the_host_without_interop,
    real_editing_beside_a_batch_stays_under_the_cap,
];

fn open<'a>(
    display: &'a Display,
    sandbox: &Sandbox,
    driver: &Driver,
    more: impl FnOnce(&mut Command) -> &mut Command,
) -> Window<'a> {
    let image = sandbox.flat("photo.png", FLAT);
    Window::start(display, sandbox, 1.0, |halation| _ = more(driver.load_into(halation).arg(image)))
}

fn runs_on(frame: &Value, device: &str) -> bool {
    frame["device"].as_str().unwrap().starts_with(device)
}

/// Adds a filter, or runs a command.
fn search(window: &Window, key: &str, name: &str) {
    window.key(key);
    window.type_text(name);
    window.key("Return");
}

fn middle(window: &Window, name: &str) -> [u8; 3] {
    // The trace comes before the frame is on the display, and any later event after it.
    std::thread::sleep(std::time::Duration::from_millis(500));
    color(window, name)
}

fn real_takeover_keeps_the_edits_and_retry_returns() {
    let (display, sandbox, driver) = (Display::new(), Sandbox::new(), Driver::new(&[]));
    let asleep = sandbox.path("asleep");
    let mut window = open(&display, &sandbox, &driver, |halation| halation.env("DRIVER_FAIL_WHILE", &asleep));
    assert!(runs_on(&window.frame, "CUDA"));

    std::fs::write(&asleep, "").unwrap();
    search(&window, "slash", "invert");
    window.await_frame(|frame| runs_on(frame, "CPU") && frame["filters"] == 1);
    assert_eq!(middle(&window, "gpu-takeover"), INVERTED);
    search(&window, "ctrl+k", "Try the GPU again");
    window.await_event("device", |device| {
        device["reason"].as_str().is_some_and(|why| why.contains("cuDriverGetVersion"))
    });
    assert_eq!(export(&mut window, &sandbox.path("out.png"))[(0, 0)].0, INVERTED);

    std::fs::remove_file(&asleep).unwrap();
    search(&window, "ctrl+k", "Try the GPU again");
    window.await_frame(|frame| runs_on(frame, "CUDA") && frame["filters"] == 1);
    window.quit();
}

fn real_takeover_from_a_panic_or_an_old_driver() {
    let display = Display::new();
    for (options, version, name) in
        [(&["-DWITHOUT_LAUNCH"][..], "12040", "gpu-panic"), (&[], "11080", "gpu-old-driver")]
    {
        let (sandbox, driver) = (Sandbox::new(), Driver::new(options));
        let window = open(&display, &sandbox, &driver, |halation| halation.env("DRIVER_VERSION", version));
        assert!(runs_on(&window.frame, "CPU"));
        assert_eq!(middle(&window, name), FLAT);
        window.quit();
    }
}

fn real_frames_take_the_host_without_interop() {
    let (display, sandbox, driver) = (Display::new(), Sandbox::new(), Driver::new(&[]));
    let window =
        open(&display, &sandbox, &driver, |halation| halation.env("DRIVER_FAIL_CALL", "cuGraphicsGLRegisterImage"));
    assert!(runs_on(&window.frame, "CUDA") && window.frame["device"].as_str().unwrap().ends_with("host copy"));
    let color = middle(&window, "gpu-no-interop");
    assert!(color == FLAT || !Driver::is_real());
    window.quit();
}

fn real_editing_beside_a_batch_stays_under_the_cap() {
    let (display, sandbox, driver) = (Display::new(), Sandbox::new(), Driver::new(&[]));
    let first = sandbox.image("0.bmp", [3000, 2000], |x, y| [x as u8, y as u8, 90]);
    (1..8).for_each(|number| std::fs::hard_link(&first, sandbox.path(format!("{number}.bmp"))).unwrap());
    let edits = "version = 1\n[[step]]\nfilter = 'unsharp'\n[[step]]\nfilter = 'clarity'\n";
    std::fs::write(first.with_added_extension("halation.toml"), edits).unwrap();
    let mut window = Window::start(&display, &sandbox, 1.0, |halation| {
        driver.load_into(halation).arg(sandbox.path("")).args(["--gpu-memory", "96"]);
    });
    window.key("ctrl+shift+e");
    window.await_event("dry run", |count| count == 8);
    window.key("ctrl+Return");
    for _ in 0..12 {
        window.key("h");
    }
    window.await_event("notice", |text| text == "Batch finished: 8 written");
    window.key("1");
    window.await_frame(|frame| frame["scale"] == 1.0);
    assert!(runs_on(&window.frame, "CUDA"));
    window.quit();
    assert!((48 << 20..=96 << 20).contains(&driver.report().peak), "{:?}", driver.report());
}
