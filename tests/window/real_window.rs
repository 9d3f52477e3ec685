//! The program itself, in a real window, with mouse and keyboard. These tests need `xdotool`, `xwd` and `Xvfb`.
//!
//! The test binary also runs where there is no checkout, as `window real_ --nocapture`:
//!
//! | Variable | Meaning | Default |
//! |---|---|---|
//! | `HALATION_TEST_BINARY` | The `halation` to run | The one just built |
//! | `HALATION_TEST_DISPLAY` | An X display of 1920x1080, with no window manager | A new Xvfb |
//! | `HALATION_TEST_PHOTO` | An opaque 8-bit sRGB photo, larger than the window | The sample |
//! | `HALATION_TEST_SCREENSHOTS` | A folder to keep the screenshots in | None are kept |
//! | `HALATION_TEST_DEVICE` | `cpu` or `cuda`: what is asked for, and must be in the status bar | `cpu` |
//! | `HALATION_TEST_ROUTE` | `host copy` or `interop`: what must be in the status bar | `host copy` |

use std::process::Command;
use std::time::Instant;

use eframe::egui::vec2;

use crate::editor::{Editor, FLAT, INVERTED, PATIENCE, SCREEN, Sandbox};
use crate::real_moves::{add_filter, assert_device, assert_same, color, cut, export, mean, photo};
use crate::x11::{Display, Window};

crate::trials![
    drag_compare_and_export,
    pixels_are_one_for_one_at_every_display_scale,
    edits_survive_a_kill,
    quitting_keeps_the_last_edit_and_the_windows_size,
    files_come_from_the_desktops_dialog_or_a_typed_path,
    edits_and_images_pass_through_the_clipboard
];

fn drag_compare_and_export() {
    let (display, sandbox) = (Display::new(), Sandbox::new());
    let mut window = Window::open(&display, &sandbox, &photo(&sandbox), 1.0);
    assert_device(&window);
    println!("on screen {} ms after launch, through {}", window.frame["ms"], window.frame["device"]);
    let original = window.screenshot("opened");

    // An editor without a window lays out alike, and knows where its controls are.
    let twin = Sandbox::new();
    let mut twin = Editor::open_on(window.size(), &twin, &[twin.flat("twin.png", [0; 3])]);
    for id in ["exposure", "unsharp"] {
        twin.add_filter(id);
        add_filter(&mut window, id);
    }
    let [left, top, width, height] = window.pane();
    let band = |from: u32, to: u32| [left + from, top + 60, to - from, height - 120];
    let mut brightness = mean(&cut(&window.screenshot("filters-added"), band(0, width)));

    let knob = twin.rect("EV").center();
    window.move_to(knob);
    window.hold_button();
    for step in 1..=3 {
        window.move_to(knob + vec2(10.0 * step as f32, 0.0));
        window.await_frame(|frame| frame["is_dragging"] == true);
        let now = mean(&cut(&window.screenshot("dragging"), band(0, width)));
        assert!(now > brightness, "the picture follows the drag: {brightness} became {now}");
        println!("an exact frame of the drag took {:.1} ms", window.frame["render_ms"].as_f64().unwrap());
        brightness = now;
    }
    window.flick_away();
    window.await_edit();
    let edited = window.screenshot("edited");
    assert_eq!(mean(&cut(&edited, band(0, width))), brightness, "the slider stays where it was let go");

    window.key("s");
    window.await_frame(|frame| frame["has_before"] == true);
    let split = window.screenshot("split");
    let [before, after] = [band(0, width / 2 - 20), band(width / 2 + 20, width)];
    assert_same(&cut(&split, before), &cut(&original, before), "left of the split");
    assert_same(&cut(&split, after), &cut(&edited, after), "right of the split");

    // This halves the viewport, so the textures are made anew, and again on the way back.
    window.key("y");
    window.await_frame(|frame| frame["pane"][2].as_f64() < Some(width.into()));
    let (both, half) = (window.screenshot("side-by-side"), window.pane()[2]);
    assert!(mean(&cut(&both, band(0, half))) < mean(&cut(&both, band(width - half, width))));

    window.key("y");
    window.key("1");
    window.await_frame(|frame| frame["scale"] == 1.0);
    assert_device(&window);
    let shown = cut(&window.screenshot("actual-size"), window.pane());
    let [x, y] = window.origin();
    let visible = [(i64::from(left) - x) as u32, (i64::from(top) - y) as u32, width, height];
    let exported = export(&mut window, &sandbox.path("exported.png"));
    assert_same(&shown, &cut(&exported, visible), "the 100% view against the export");
    window.quit();
}

fn pixels_are_one_for_one_at_every_display_scale() {
    let (display, sandbox) = (Display::new(), Sandbox::new());
    // A one-pixel checkerboard in red, and every code in green and blue.
    let path = sandbox.image("pattern.png", [301, 257], |x, y| [255 * ((x + y) % 2) as u8, x as u8, y as u8]);
    let pattern = image::open(&path).unwrap().to_rgb8();
    for scale in [1.0, 1.25, 1.5, 2.0] {
        let window = Window::open(&display, &sandbox, &path, scale);
        assert_device(&window);
        let [x, y] = window.origin();
        let shown = cut(&window.screenshot(&format!("scale-{scale}")), [x as u32, y as u32, 301, 257]);
        assert_same(&shown, &pattern, &format!("at scale {scale}"));
    }
}

fn edits_survive_a_kill() {
    let (display, sandbox) = (Display::new(), Sandbox::new());
    let path = sandbox.flat("photo.png", FLAT);
    let mut window = Window::open(&display, &sandbox, &path, 1.0);
    add_filter(&mut window, "invert");
    let start = Instant::now();
    while !sandbox.path("photo.png.halation.toml").exists() {
        assert!(start.elapsed() < PATIENCE, "no sidecar was written");
        std::thread::yield_now();
    }
    // Dropping it sends SIGKILL.
    drop(window);
    assert_eq!(color(&Window::open(&display, &sandbox, &path, 1.0), "after-a-kill"), INVERTED);
}

fn edits_and_images_pass_through_the_clipboard() {
    let (display, sandbox) = (Display::new(), Sandbox::new());
    sandbox.flat("b.png", [5, 6, 7]);
    let mut window = Window::open(&display, &sandbox, &sandbox.flat("a.png", FLAT), 1.0);
    add_filter(&mut window, "invert");
    window.key("ctrl+c");
    window.await_notice("Copied 1 filter");
    window.key("Right");
    window.await_frame(|frame| frame["filters"] == 0);
    window.key("ctrl+v");
    window.await_frame(|frame| frame["filters"] == 1);
    assert_eq!(color(&window, "pasted-edits"), [250, 249, 248]);

    window.key("ctrl+shift+c");
    window.await_notice("Copied the image");
    window.key("ctrl+v");
    window.await_frame(|frame| frame["filters"] == 0);
    assert_eq!(color(&window, "pasted-image"), [250, 249, 248]);
}

fn quitting_keeps_the_last_edit_and_the_windows_size() {
    let (display, sandbox) = (Display::new(), Sandbox::new());
    let path = sandbox.flat("photo.png", FLAT);
    let mut window = Window::open(&display, &sandbox, &path, 1.0);
    window.resize(SCREEN);
    window.type_text("/invert");
    window.key("Return");
    window.quit();
    let window = Window::open(&display, &sandbox, &path, 1.0);
    assert_eq!((window.size(), color(&window, "reopened")), (SCREEN, INVERTED));
}

fn files_come_from_the_desktops_dialog_or_a_typed_path() {
    let (display, sandbox) = (Display::new(), Sandbox::new());
    let [first, typed, picked] = [1, 2, 3].map(|level| sandbox.flat(format!("{level}/photo.png"), [level; 3]));
    let mut window = Window::open(&display, &sandbox, &first, 1.0);
    window.key("ctrl+o");
    window.await_event("typing", |title| title == "Open");
    window.key("ctrl+a");
    window.type_text(typed.to_str().unwrap());
    window.key("Return");
    window.await_event("image", |_| true);
    window.await_frame(|_| true);
    assert_eq!(color(&window, "typed"), [2; 3]);

    let zenity = sandbox.path("zenity");
    std::fs::write(&zenity, format!("#!/bin/sh\necho '{}'\n", picked.display())).unwrap();
    assert!(Command::new("chmod").arg("+x").arg(zenity).status().unwrap().success());
    window.key("ctrl+o");
    window.await_event("image", |_| true);
    window.await_frame(|_| true);
    assert_eq!(color(&window, "picked"), [3; 3]);
}
