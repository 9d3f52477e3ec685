//! A mask, a crop, the scopes and clipping in a real window. It takes the settings that `real_window` lists.

use eframe::egui::{Key, Pos2, pos2, vec2};

use crate::editor::{Editor, Sandbox};
use crate::real_moves::{add_filter, assert_device, assert_same, cut, export, mean, photo};
use crate::x11::{Display, Window};

crate::trials![mask_crop_scopes_and_clipping];

fn click(window: &Window, at: Pos2) {
    window.move_to(at);
    window.hold_button();
    window.flick_away();
}

fn has_aid(frame: &serde_json::Value, aid: &str) -> bool {
    frame["aids"].as_str().unwrap().contains(aid)
}

/// The image's left, top, width and height in the window, while it is fitted.
fn shown(window: &Window) -> [u32; 4] {
    let side =
        |axis: usize| (window.frame["size"][axis].as_f64().unwrap() * window.frame["scale"].as_f64().unwrap()) as u32;
    [window.origin()[0] as u32, window.origin()[1] as u32, side(0), side(1)]
}

fn mask_crop_scopes_and_clipping() {
    let (display, sandbox, twin) = (Display::new(), Sandbox::new(), Sandbox::new());
    let mut window = Window::open(&display, &sandbox, &photo(&sandbox), 1.0);
    // An editor without a window lays out alike, and knows where its controls are.
    let mut twin = Editor::open_on(window.size(), &twin, &[twin.flat("twin.png", [0; 3])]);
    for plot in ["Waveform", "Vectorscope"] {
        click(&window, twin.rect(plot).center());
        twin.click(plot);
        window.await_frame(|frame| has_aid(frame, plot));
        window.screenshot(plot);
    }

    add_filter(&mut window, "exposure");
    twin.add_filter("exposure");
    click(&window, twin.rect("EV").right_center() - vec2(8.0, 0.0));
    window.await_edit();
    for name in ["Blend and mask Exposure", "Add a linear gradient"] {
        click(&window, twin.rect(name).center());
        twin.click(name);
    }
    window.await_edit();
    let scope = twin.rect("Vectorscope of the result");
    let scope = [scope.left(), scope.top(), scope.width(), scope.height()].map(|points| points as u32);
    drag_a_gradient(&mut window, scope);
    window.key("o");
    window.await_frame(|frame| has_aid(frame, "mask: Some"));
    window.screenshot("mask-overlay");

    let red_pixels = |window: &Window, name| {
        cut(&window.screenshot(name), shown(window)).pixels().filter(|pixel| pixel.0 == [255, 0, 0]).count()
    };
    window.key("Return");
    window.await_frame(|frame| has_aid(frame, "mask: None"));
    let unmarked = red_pixels(&window, "masked");
    window.key("j");
    window.await_frame(|frame| has_aid(frame, "clipping: true"));
    assert!(red_pixels(&window, "clipping") > unmarked + 1000);
    window.key("j");

    window.key("c");
    twin.key(Key::C);
    window.await_frame(|frame| frame["filters"] == 2);
    click(&window, twin.rect("4:5").center());
    window.await_event("edit", |_| true);
    window.screenshot("cropping");
    window.key("Return");
    // The canvas grows as the crop's bar goes, so the zoom waits for that.
    window.await_frame(|frame| frame["size"][0].as_u64() < frame["size"][1].as_u64());
    window.key("1");
    window.await_frame(|frame| frame["scale"] == 1.0);
    assert_device(&window);
    let (screen, [x, y], [left, top, width, height]) = (window.screenshot("cropped"), window.origin(), window.pane());
    let exported = export(&mut window, &sandbox.path("exported.png"));
    assert!((5 * exported.width()).abs_diff(4 * exported.height()) <= 2);
    let middle = [left + width / 2 - 200, top + height / 2 - 200, 400, 400];
    let same = [(i64::from(middle[0]) - x) as u32, (i64::from(middle[1]) - y) as u32, 400, 400];
    assert_same(&cut(&screen, middle), &cut(&exported, same), "the 100% view against the export");
    window.quit();
}

fn drag_a_gradient(window: &mut Window, scope: [u32; 4]) {
    let area @ [left, top, width, height] = shown(window);
    let at = |share: f32| pos2((left + width / 4) as f32, top as f32 + share * height as f32);
    window.move_to(at(0.1));
    window.hold_button();
    let (mut brightness, mut trace) = (0.0, None);
    for share in [0.3, 0.6, 0.9] {
        window.move_to(at(share));
        window.await_frame(|frame| frame["is_dragging"] == true);
        let screen = window.screenshot("dragging-a-mask");
        let now = (mean(&cut(&screen, area)), Some(cut(&screen, scope)));
        assert!(now.0 > brightness && now.1 != trace, "the picture and the scope follow the drag");
        println!("an exact frame of the mask drag took {:.1} ms", window.frame["render_ms"].as_f64().unwrap());
        (brightness, trace) = now;
    }
    window.flick_away();
    window.await_edit();
}
