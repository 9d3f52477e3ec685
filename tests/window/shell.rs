//! Menus, the palette, the status bar, banners and quitting.

use eframe::egui::{Key, Pos2, Rect, accessibility, vec2};
use egui_kittest::kittest::{NodeT, Queryable, by};
use halation::engine::Device;

use crate::editor::{Editor, FLAT, INVERTED, SCREEN, Sandbox};

crate::trials![
    the_status_bar_names_the_image_and_the_device,
    menus_and_the_palette_run_commands,
    typing_runs_no_shortcut,
    a_banner_offers_retry_when_the_cpu_took_over,
    the_cap_on_gpu_memory_is_remembered,
    unreadable_preferences_are_left_alone,
    the_layout_and_recent_files_are_remembered,
    dialogs_fit_a_small_screen,
    an_idle_window_draws_nothing,
];

pub fn controls_outside(editor: &Editor, area: Rect) -> Vec<String> {
    let controls = editor.query_all(by().predicate(|node| accessibility::is_input(node.role())));
    let outside = controls.filter(|node| !area.expand(0.5).contains_rect(node.rect()));
    outside.map(|node| format!("{:?} at {:?}", node.accesskit_node().label(), node.rect())).collect()
}

fn the_status_bar_names_the_image_and_the_device() {
    let editor = Editor::with_filters(&[]);
    for text in ["photo.png", "600 × 400", "8-bit RGB", "sRGB", "CPU", "host copy", " ms"] {
        assert!(editor.shows(text), "{text}");
    }
}

fn menus_and_the_palette_run_commands() {
    let mut editor = Editor::with_filters(&["invert"]);
    editor.choose("Edit", "Remove all filters");
    assert_eq!(editor.color(), FLAT);
    editor.command("undo");
    assert_eq!(editor.color(), INVERTED);
}

fn typing_runs_no_shortcut() {
    let mut editor = Editor::with_filters(&["exposure"]);
    editor.click("EV value");
    editor.key(Key::S);
    assert!(!editor.shows("Split position"));
    editor.key(Key::Escape);
    editor.key(Key::S);
    assert!(editor.shows("Split position"));
}

fn a_banner_offers_retry_when_the_cpu_took_over() {
    let mut editor = Editor::with_filters(&["invert"]);
    let reason = Some("the device was lost".to_owned());
    editor.state_mut().set_device(Device { is_cuda: false, name: "2 threads".into(), reason, took_over: true });
    editor.settle();
    assert!(editor.shows("the CPU took over. Your edits are intact. (the device was lost)"));
    let requests = editor.state().requests_sent();
    editor.click("Retry");
    assert!(!editor.shows("took over") && editor.state().requests_sent() > requests);
    assert_eq!(editor.color(), INVERTED);
}

fn unreadable_preferences_are_left_alone() {
    let faults = [
        ("version = 2", "newer Halation"),
        ("[layout]\nchain_width = nan", "impossible size"),
        ("recent = 3", "invalid type"),
    ];
    for (text, cause) in faults {
        let sandbox = Sandbox::new();
        let path = sandbox.home().join("config/preferences.toml");
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        let editor = Editor::open(&sandbox, &[sandbox.flat("photo.png", FLAT)]);
        assert!(editor.shows("Settings will not be remembered") && editor.shows(cause), "{text}");
        assert_eq!(std::fs::read_to_string(path).unwrap(), text);
    }
}

fn the_layout_and_recent_files_are_remembered() {
    let mut editor = Editor::with_filters(&[]);
    let (sandbox, usual) = (editor.sandbox.clone(), editor.rect("Image"));
    editor.drag(usual.right_center() + vec2(3.0, 0.0), usual.right_center() - vec2(60.0, 0.0));
    editor.key(Key::L);
    let rearranged = editor.rect("Image");
    assert!(rearranged.left() < usual.left() && rearranged.right() < usual.right());
    drop(editor);

    let mut editor = Editor::open(&sandbox, &[]);
    editor.click("Open photo.png");
    assert_eq!((editor.color(), editor.rect("Image")), (FLAT, rearranged));
    editor.choose("File", "Open recent");
    editor.click("Forget recent files");
    assert!(!Editor::open(&sandbox, &[]).shows("Open photo.png"));
}

fn dialogs_fit_a_small_screen() {
    let mut editor = Editor::with_filters(&["exposure"]);
    // The presets scroll, and so may lie outside.
    editor.click("Presets");
    let screen = Rect::from_min_size(Pos2::ZERO, SCREEN);
    for menu in ["File", "Edit", "Image", "View", "Help"] {
        editor.click(menu);
        assert_eq!(controls_outside(&editor, screen), [""; 0], "in {menu}");
        editor.key(Key::Escape);
    }
    for dialog in ["Export", "Export many", "Save a version", "Keys and gestures", "Open by path"] {
        editor.command(dialog);
        assert!(editor.shows("Cancel") || editor.shows("Close"), "{dialog}");
        assert_eq!(controls_outside(&editor, screen), [""; 0], "in {dialog}");
        editor.key(Key::Escape);
    }
}

fn an_idle_window_draws_nothing() {
    let mut editor = Editor::with_filters(&["exposure", "curves"]);
    editor.click("EV value");
    editor.remove_cursor();
    editor.settle();
    let requests = editor.state().requests_sent();
    editor.pause();
    assert_eq!(editor.repaint_delay(), std::time::Duration::MAX);
    assert_eq!(editor.state().requests_sent(), requests);
}

fn the_cap_on_gpu_memory_is_remembered() {
    let mut editor = Editor::with_filters(&["invert"]);
    editor.command("GPU memory");
    editor.choose("Cap", "At most 2 GB");
    editor.click("Apply");
    assert_eq!(editor.color(), INVERTED);
    let stored = halation::store::Preferences::load(&halation::store::Folders::under(&editor.sandbox.home())).unwrap();
    assert_eq!(stored.gpu_memory.unwrap().bytes(), 2 << 30);
}
