//! Edits save themselves, and nothing that is in a sidecar is lost.

use std::fs;
use std::process::{Command, Output};

use eframe::egui::Key;
use halation::chain::Edits;
use halation::pixels::{Sample, Size};

use crate::editor::{Editor, FLAT, INVERTED, Sandbox, color_of, read};

crate::trials![
    a_sidecar_exists_only_while_there_are_edits,
    a_folder_moves_with_its_luts,
    a_read_only_folder_keeps_its_edits_elsewhere,
    an_unreadable_sidecar_is_reported_and_kept,
    another_programs_change_is_not_replaced,
    opening_again_takes_up_a_change_from_elsewhere,
    apply_uses_the_sidecar_when_given_no_chain,
    format_1_still_opens,
];

const SIDECAR: &str = "photo.png.halation.toml";

fn apply(sandbox: &Sandbox, output: &str, arguments: &[&str]) -> Output {
    let mut halation = Command::new(crate::x11::binary());
    halation.current_dir(sandbox.path("")).env("HALATION_HOME", sandbox.home());
    halation.args(["apply", "photo.png", "--device", "cpu", "-o", output]).args(arguments).output().unwrap()
}

fn applied(sandbox: &Sandbox, arguments: &[&str]) -> [u8; 3] {
    let output = sandbox.home().join("applied.png");
    assert!(apply(sandbox, output.to_str().unwrap(), &[arguments, &["--overwrite"]].concat()).status.success());
    color_of(output)
}

fn a_sidecar_exists_only_while_there_are_edits() {
    let mut editor = Editor::with_filters(&[]);
    let sidecar = editor.sandbox.path(SIDECAR);
    assert!(!sidecar.exists());
    editor.add_filter("invert");
    assert_eq!(Edits::load(&sidecar).unwrap().chain, *editor.chain());
    assert!(!editor.resists_closing());
    editor.ctrl(Key::Z);
    assert!(!sidecar.exists());
}

fn a_folder_moves_with_its_luts() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::open(&sandbox, &[sandbox.flat("old/photo.png", FLAT)]);
    fs::write(sandbox.path("old/negative.cube"), "LUT_1D_SIZE 2\n1 1 1\n0 0 0\n").unwrap();
    editor.add_filter("lut3d");
    editor.click("Choose File");
    editor.enter(sandbox.path("old/negative.cube"));
    fs::rename(sandbox.path("old"), sandbox.path("new")).unwrap();
    assert_eq!(editor.restart("new/photo.png").color(), INVERTED);
}

fn a_read_only_folder_keeps_its_edits_elsewhere() {
    let mut editor = Editor::with_filters(&[]);
    let sandbox = editor.sandbox.clone();
    let writable = sandbox.path("").metadata().unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    // Permissions do not stop root, but a folder in the sidecar's place does.
    fs::create_dir(sandbox.path(SIDECAR)).unwrap();
    fs::set_permissions(sandbox.path(""), read_only).unwrap();

    editor.add_filter("invert");
    assert!(!editor.shows("not being saved"));
    let mut editor = editor.restart("photo.png");
    assert_eq!([editor.color(), applied(&sandbox, &[])], [INVERTED; 2]);

    fs::set_permissions(sandbox.path(""), writable).unwrap();
    fs::remove_dir(sandbox.path(SIDECAR)).unwrap();
    editor.add_filter("exposure");
    assert_eq!(Edits::load(&sandbox.path(SIDECAR)).unwrap().chain, *editor.chain());
    editor.command("Remove all filters");
    assert_eq!(editor.restart("photo.png").color(), FLAT, "the copy elsewhere does not come back");
}

fn an_unreadable_sidecar_is_reported_and_kept() {
    for (text, cause) in [("version = 1\n[[step]\n", "line 2"), ("version = 99\n", "newer Halation")] {
        let sandbox = Sandbox::new();
        fs::write(sandbox.path(SIDECAR), text).unwrap();
        let mut editor = Editor::open(&sandbox, &[sandbox.flat("photo.png", FLAT)]);
        assert!(editor.color() == FLAT && editor.shows("not being saved") && editor.shows(cause));
        let refusal = apply(&sandbox, "out.png", &[]);
        assert!(!refusal.status.success() && String::from_utf8_lossy(&refusal.stderr).contains(cause));

        editor.add_filter("invert");
        assert!(editor.resists_closing() && editor.shows("The edits to photo.png are not saved"));
        editor.click("Go back");
        assert_eq!(fs::read_to_string(sandbox.path(SIDECAR)).unwrap(), text);

        editor.click("Save anyway");
        assert!(!editor.shows("not being saved") && !editor.resists_closing());
        assert_eq!(fs::read_to_string(sandbox.path(format!("{SIDECAR}.1.bak"))).unwrap(), text);
        assert_eq!(editor.restart("photo.png").color(), INVERTED);
    }
}

fn another_programs_change_is_not_replaced() {
    let mut editor = Editor::with_filters(&["invert"]);
    let theirs = "version = 1\n[[step]]\nfilter = 'median'\n";
    fs::write(editor.sandbox.path(SIDECAR), theirs).unwrap();
    editor.add_filter("exposure");
    assert!(editor.shows("was changed by another program"));
    assert_eq!(fs::read_to_string(editor.sandbox.path(SIDECAR)).unwrap(), theirs);
}

fn apply_uses_the_sidecar_when_given_no_chain() {
    let mut editor = Editor::with_filters(&["invert"]);
    editor.key(Key::V);
    editor.enter("kept");
    assert_eq!(applied(&editor.sandbox, &[]), INVERTED);
    assert_eq!(applied(&editor.sandbox, &["-f", "exposure"]), FLAT);
    assert_eq!(applied(&editor.sandbox, &["--chain", SIDECAR]), INVERTED, "a sidecar is a chain file");
}

/// The files in `format_1` never change: every release has to open them.
fn format_1_still_opens() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path(SIDECAR), include_str!("format_1/sidecar.toml")).unwrap();
    fs::create_dir_all(sandbox.home().join("config")).unwrap();
    fs::write(sandbox.home().join("config/preferences.toml"), include_str!("format_1/preferences.toml")).unwrap();
    let mut editor = Editor::open(&sandbox, &[sandbox.flat("photo.png", FLAT)]);
    assert_eq!((editor.filter_ids(), editor.color()), (vec!["invert", "exposure"], INVERTED));
    editor.click("Version mono");
    assert_eq!(editor.color(), [94; 3]);
    editor.ctrl(Key::E);
    editor.key(Key::Enter);
    let exported = read(sandbox.path("exported/photo-edited.tif"));
    assert_eq!((exported.size(), exported.sample()), (Size::new(300, 200), Sample::U16));
}

fn opening_again_takes_up_a_change_from_elsewhere() {
    let mut editor = Editor::with_filters(&["invert"]);
    let sandbox = editor.sandbox.clone();
    fs::write(sandbox.path(SIDECAR), "version = 1\n[[step]]\nfilter = 'median'\n").unwrap();
    editor.ctrl(Key::L);
    editor.enter(sandbox.path("photo.png"));
    assert_eq!(editor.filter_ids(), ["median"]);
    editor.ctrl(Key::Z);
    assert_eq!(editor.restart("photo.png").color(), INVERTED);
}
