//! Presets, versions, the history list, the filmstrip and pasting to many images.

use eframe::egui::{Event, Key, Modifiers, Role, Vec2};
use egui_kittest::kittest::Queryable;
use halation::chain::{Chain, Step};
use halation::pixels::{Image, Size};
use halation::store::{Folders, Preset};

use crate::editor::{Editor, FLAT, INVERTED, Sandbox};

crate::trials![
    every_built_in_preset_changes_the_picture,
    resting_on_a_preset_tries_it,
    a_preset_is_saved_applied_and_deleted,
    versions_are_flipped_between_and_kept,
    a_key_straight_after_a_name_is_a_shortcut,
    the_history_list_goes_back_and_forth,
    the_filmstrip_shows_edits_and_switches_images,
    a_long_filmstrip_lays_out_only_what_is_in_view,
    a_paste_to_many_is_undone_as_one,
    other_text_is_not_pasted,
    thumbnails_of_data_are_what_a_click_gives,
    the_filmstrip_follows_crops_and_turns,
    a_folder_opens_at_a_source_and_not_at_its_export,
];

fn hover(editor: &mut Editor, name: &str) {
    editor.control(name).hover();
    editor.settle();
}

fn thumbnail_color(editor: &Editor, name: &str) -> [u8; 3] {
    *editor.texels_at(editor.rect(name).center() - Vec2::Y * 8.0).last().unwrap().first_chunk().unwrap()
}

fn every_built_in_preset_changes_the_picture() {
    let mut editor = Editor::with_filters(&[]);
    let mut seen = vec![FLAT];
    for preset in Preset::all(&Folders::under(&editor.sandbox.home())) {
        editor.click(&format!("Preset {}", preset.name));
        assert_eq!(*editor.chain(), preset.chain.unwrap());
        assert!(!seen.contains(&editor.color()), "{} looks like another", preset.name);
        assert_eq!(thumbnail_color(&editor, &format!("Preset {}", preset.name)), editor.color(), "{}", preset.name);
        seen.push(editor.color());
    }
    assert_eq!(seen.len(), 13);
}

fn resting_on_a_preset_tries_it() {
    let mut editor = Editor::with_filters(&[]);
    hover(&mut editor, "Preset Punch");
    assert_ne!(editor.color(), FLAT);
    assert!(editor.filter_ids().is_empty() && !editor.sandbox.path("photo.png.halation.toml").exists());
    hover(&mut editor, "Image");
    assert_eq!(editor.color(), FLAT);

    hover(&mut editor, "Preset Punch");
    editor.add_filter("invert");
    assert_eq!(editor.color(), INVERTED, "a pointer that was only left there tries nothing");
    hover(&mut editor, "Preset Golden hour");
    assert!(editor.shows("Preview: Golden hour"));
}

fn a_preset_is_saved_applied_and_deleted() {
    let mut editor = Editor::with_filters(&["invert"]);
    editor.click("Save a preset");
    editor.enter("../Negative");
    assert!(editor.shows("its name cannot hold"));
    editor.click("Save a preset");
    editor.enter("Negative");
    editor.sandbox.flat("other.png", FLAT);

    let mut editor = editor.restart("other.png");
    editor.add_filter("transpose");
    editor.click("Preset Negative");
    assert_eq!((editor.filter_ids(), editor.color()), (vec!["transpose", "invert"], INVERTED));
    editor.control("Preset Negative").click_secondary();
    editor.settle();
    editor.choose("Delete preset", "Delete");
    assert!(editor.query_by_role_and_label(Role::ListBoxOption, "Preset Negative").is_none());
}

fn versions_are_flipped_between_and_kept() {
    let mut editor = Editor::with_filters(&[]);
    for name in ["plain", "négatif \"1\""] {
        editor.key(Key::V);
        editor.enter(name);
        editor.add_filter("invert");
    }
    let mut editor = editor.restart("photo.png");
    assert_eq!(editor.filter_ids(), ["invert", "invert"]);
    editor.click("Version négatif \"1\"");
    assert_eq!(editor.color(), INVERTED);
    editor.click("Version plain");
    assert_eq!(editor.color(), FLAT);

    editor.choose("Delete version plain", "Go back");
    editor.choose("Delete version plain", "Delete");
    let editor = editor.restart("photo.png");
    assert!(!editor.shows("Version plain") && editor.shows("Version négatif"));
}

fn a_key_straight_after_a_name_is_a_shortcut() {
    let mut editor = Editor::with_filters(&["invert"]);
    editor.key(Key::V);
    editor.type_text("negative");
    let event =
        |key, pressed| Event::Key { key, pressed, physical_key: None, repeat: false, modifiers: Modifiers::NONE };
    for key in [Key::Enter, Key::Slash] {
        editor.input_mut().events.extend([event(key, true), event(key, false)]);
        editor.step();
    }
    editor.settle();
    editor.enter("exposure");
    assert!(editor.shows("Version negative"));
    assert_eq!(editor.filter_ids(), ["invert", "exposure"]);
}

fn the_history_list_goes_back_and_forth() {
    let mut editor = Editor::with_filters(&["invert", "exposure"]);
    editor.fill("EV value", "1.5");
    editor.click("History 1: Add Invert");
    assert_eq!(editor.color(), INVERTED);
    editor.click("History 3: Exposure: EV 1.5");
    assert_eq!(editor.value("ev"), "1.5");
}

fn the_filmstrip_shows_edits_and_switches_images() {
    let sandbox = Sandbox::new();
    sandbox.flat("b.png", [5, 6, 7]);
    let mut editor = Editor::open(&sandbox, &[sandbox.flat("a.png", FLAT)]);
    editor.add_filter("invert");
    editor.click("b.png");
    assert_eq!(editor.color(), [5, 6, 7]);
    let editor = editor.restart("b.png");
    assert_eq!(["a.png, edited", "b.png"].map(|name| thumbnail_color(&editor, name)), [INVERTED, [5, 6, 7]]);
}

fn a_long_filmstrip_lays_out_only_what_is_in_view() {
    let sandbox = Sandbox::new();
    let first = sandbox.image("1.png", [8, 8], |_, _| FLAT);
    (2..=5000).for_each(|number| std::fs::hard_link(&first, sandbox.path(format!("{number}.png"))).unwrap());
    let editor = Editor::open(&sandbox, &[sandbox.path("4321.png")]);
    assert_eq!(thumbnail_color(&editor, "4320.png"), FLAT);
    assert!(editor.query_all_by_label_contains(".png").count() < 20);
}

fn a_paste_to_many_is_undone_as_one() {
    let sandbox = Sandbox::new();
    let [a, _, _] = ["a.png", "b.png", "c.png"].map(|name| sandbox.flat(name, FLAT));
    let saved = |name: &str| {
        let chain = Chain::load(&sandbox.path(format!("{name}.png.halation.toml"))).unwrap_or_default();
        chain.steps.iter().map(|step| step.settings.filter().id).collect::<Vec<_>>().join(" ")
    };
    std::fs::write(sandbox.path("c.png.halation.toml"), "version = 1\n[[step]]\nfilter = 'pad'").unwrap();
    let mut editor = Editor::open(&sandbox, &[a]);
    ["transpose", "invert", "median"].into_iter().for_each(|id| editor.add_filter(id));
    // This older change must not be redone in the paste's place.
    editor.ctrl(Key::Z);
    editor.ctrl(Key::A);
    editor.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::V);
    editor.event(Event::Paste(editor.chain().to_toml()));
    editor.settle();
    let pasted = ["transpose invert", "invert", "pad invert"];
    assert_eq!(["a", "b", "c"].map(saved), pasted);
    assert!(editor.shows("Pasted on 2 images; 1 had these edits already"));

    editor.ctrl(Key::Z);
    assert_eq!(["a", "b", "c"].map(saved), ["transpose invert", "", "pad"]);
    editor.ctrl(Key::Y);
    assert_eq!(["a", "b", "c"].map(saved), pasted);
}

fn other_text_is_not_pasted() {
    let mut editor = Editor::with_filters(&["invert"]);
    editor.event(Event::Paste("Dear diary".to_owned()));
    editor.settle();
    assert!(editor.shows("neither an image nor edits"));
    assert_eq!(editor.filter_ids(), ["invert"]);
}

fn thumbnails_of_data_are_what_a_click_gives() {
    let (sandbox, size) = (Sandbox::new(), Size::new(600, 400));
    let band = |index: usize| [300_u16, 1500, 4000][index % size.width / 200];
    let counts = Image::from_interleaved(size, 1, &(0..size.area()).map(band).collect::<Vec<_>>()).unwrap();
    let mut editor = Editor::open(&sandbox, &[crate::specimen::save(&sandbox, "counts.tif", counts)]);
    for name in ["Preset Cross process", "Preset Faded film"] {
        editor.click(name);
        let (small, large) = (thumbnail_color(&editor, name), editor.color());
        assert!(small.iter().zip(large).all(|(a, b)| a.abs_diff(b) <= 2), "{name}: {small:?}, {large:?}");
    }
}

fn the_filmstrip_follows_crops_and_turns() {
    let sandbox = Sandbox::new();
    sandbox.image("a.png", [900, 600], |x, y| if x >= 600 && y >= 400 { FLAT } else { INVERTED });
    let steps = ["rotate:degrees=180", "crop:width=280,height=180"].map(|spec| Step::parse(spec).unwrap());
    Chain { steps: steps.into() }.save(&sandbox.path("a.png.halation.toml")).unwrap();
    let editor = Editor::open(&sandbox, &[sandbox.flat("b.png", FLAT)]);
    assert_eq!(thumbnail_color(&editor, "a.png, edited"), FLAT);
}

fn a_folder_opens_at_a_source_and_not_at_its_export() {
    let sandbox = Sandbox::new();
    for (name, color) in [("a-edited.png", [1; 3]), ("a.png", [2; 3]), ("b.png", FLAT)] {
        sandbox.flat(name, color);
    }
    let mut editor = Editor::open(&sandbox, &[sandbox.path("")]);
    assert_eq!(editor.color(), [2; 3]);
    editor.click("b.png");
    editor.add_filter("invert");
    editor.ctrl(Key::E);
    editor.key(Key::Enter);
    assert!(sandbox.path("exported/b-edited.png").exists());
    let editor = editor.restart("");
    assert!(editor.filter_ids() == ["invert"] && !editor.shows("b-edited.png"));
}
