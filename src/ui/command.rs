//! The one list of commands, behind the menus, the shortcuts and the palette.

use eframe::egui::{Context, Key, KeyboardShortcut, Modifiers};
use lucide_icons::Icon;

/// What has to be so for a command to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    Nothing,
    Image,
    Edits,
    Mask,
    Undo,
    Redo,
    Neighbours,
    Pages,
    MonitorProfile,
    Recent,
    DeviceFault,
}

pub struct Spec {
    pub name: &'static str,
    pub icon: Icon,
    pub needs: Needs,
    /// The first is the one that is shown.
    pub shortcuts: &'static [KeyboardShortcut],
}

const KEY: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
const CTRL: Modifiers = Modifiers::COMMAND;
const CTRL_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

/// Held, not pressed, so they run no command.
pub const BEFORE_KEYS: [Key; 2] = [Key::Backslash, Key::B];

macro_rules! commands {
    ($($menu:literal { $([$($id:ident: $name:literal, $icon:ident, $needs:ident $(, $held:ident + $key:ident)*;)+])+ })+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Command { $($($($id,)+)+)+ }

        /// Each menu's name and its groups of commands.
        pub const MENUS: &[(&str, &[&[Command]])] = &[$(($menu, &[$(&[$(Command::$id),+]),+])),+];

        impl Command {
            pub fn spec(self) -> Spec {
                match self {
                    $($($(Self::$id => Spec {
                        name: $name,
                        icon: Icon::$icon,
                        needs: Needs::$needs,
                        shortcuts: const { &[$(KeyboardShortcut::new($held, Key::$key)),*] },
                    },)+)+)+
                }
            }
        }
    };
}

commands! {
    "File" {
        [
            Open: "Open…", ImagePlus, Nothing, CTRL + O;
            OpenFolder: "Open folder…", FolderOpen, Nothing, CTRL_SHIFT + O;
            OpenTyped: "Open by path…", Keyboard, Nothing, CTRL + L;
            OpenSample: "Open the sample", Image, Nothing;
            ForgetRecent: "Forget recent files", Eraser, Recent;
        ]
        [
            LoadChain: "Load chain…", FileInput, Image;
            SaveChain: "Save chain…", Save, Edits, CTRL + S;
        ]
        [
            Export: "Export…", Download, Image, CTRL + E;
            ExportMany: "Export many…", Images, Nothing, CTRL_SHIFT + E;
            ExportCube: "Export the look as .cube…", Box, Edits;
        ]
        [
            GpuMemory: "GPU memory…", MemoryStick, Nothing;
            RetryDevice: "Try the GPU again", RotateCcw, DeviceFault;
        ]
        [
            Quit: "Quit", LogOut, Nothing, CTRL + Q;
        ]
    }
    "Edit" {
        [
            Undo: "Undo", Undo2, Undo, CTRL + Z;
            Redo: "Redo", Redo2, Redo, CTRL_SHIFT + Z, CTRL + Y;
        ]
        [
            CopyEdits: "Copy edits", Copy, Edits, CTRL + C;
            CopyImage: "Copy image", ClipboardCopy, Image, CTRL_SHIFT + C;
            Paste: "Paste", ClipboardPaste, Nothing, CTRL + V;
            PasteLook: "Paste without geometry", ClipboardMinus, Image, CTRL_SHIFT + V;
        ]
        [
            AddFilter: "Add filter…", Plus, Image, KEY + Slash;
            ClearChain: "Remove all filters", ListX, Edits;
            SaveVersion: "Save a version…", BookmarkPlus, Image, KEY + V;
            SavePreset: "Save a preset…", SwatchBook, Edits;
        ]
        [
            SelectAll: "Select all images", SquareCheck, Neighbours, CTRL + A;
            SelectNone: "Select none", Square, Neighbours, CTRL_SHIFT + A;
        ]
    }
    "Image" {
        [
            Crop: "Crop", Crop, Image, KEY + C;
            Straighten: "Straighten", Ruler, Image, KEY + R;
            Perspective: "Correct perspective", Scan, Image;
        ]
        [
            TurnLeft: "Turn left", RotateCcwSquare, Image, CTRL + OpenBracket;
            TurnRight: "Turn right", RotateCwSquare, Image, CTRL + CloseBracket;
            FlipHorizontally: "Flip horizontally", FlipVertical2, Image, KEY + H;
            FlipVertically: "Flip vertically", FlipHorizontal2, Image, SHIFT + H;
        ]
        [
            PickGrey: "White balance from a grey", Pipette, Image, KEY + W;
        ]
    }
    "View" {
        [
            Fit: "Fit", Maximize, Image, KEY + F, CTRL + Num0;
            ActualSize: "Zoom to 100%", Scan, Image, KEY + Num1, CTRL + Num1;
            ZoomIn: "Zoom in", ZoomIn, Image, KEY + Plus, KEY + Equals, CTRL + Plus, CTRL + Equals;
            ZoomOut: "Zoom out", ZoomOut, Image, KEY + Minus, CTRL + Minus;
        ]
        [
            Split: "Split before and after", SquareSplitHorizontal, Image, KEY + S;
            SideBySide: "Side by side", Columns2, Image, KEY + Y;
            Difference: "Difference", Diff, Image, KEY + D;
            Flicker: "Flicker", Repeat, Image, SHIFT + D;
            CompareWithFile: "Compare with a file…", FileDiff, Image;
        ]
        [
            Inspector: "Inspector", Microscope, Image, KEY + I;
            Clipping: "Clipping warnings", TriangleAlert, Image, KEY + J;
            MaskOverlay: "Mask overlay", Blend, Mask, KEY + O;
        ]
        [
            PreviousImage: "Previous image", ArrowLeft, Neighbours, KEY + ArrowLeft;
            NextImage: "Next image", ArrowRight, Neighbours, KEY + ArrowRight;
            PreviousPage: "Previous page", ChevronLeft, Pages, KEY + PageUp;
            NextPage: "Next page", ChevronRight, Pages, KEY + PageDown;
        ]
        [
            Library: "Presets and history", PanelLeft, Image, KEY + L;
            Filmstrip: "Filmstrip", PanelBottom, Neighbours, KEY + T;
        ]
        [
            MonitorProfile: "Choose monitor profile…", MonitorCog, Nothing;
            SrgbMonitor: "Take the monitor as sRGB", Monitor, MonitorProfile;
        ]
    }
    "Help" {
        [
            Palette: "Find a command…", Search, Nothing, CTRL + K, CTRL_SHIFT + P;
            Shortcuts: "Keys and gestures", Keyboard, Nothing, KEY + F1;
        ]
    }
}

impl Command {
    pub fn all() -> impl Iterator<Item = Self> {
        MENUS.iter().flat_map(|(_, groups)| groups.iter().copied().flatten().copied())
    }

    /// The name without the dots that promise a dialog.
    pub fn title(self) -> &'static str {
        self.spec().name.trim_end_matches('…')
    }

    pub fn shortcut_text(self, ctx: &Context) -> String {
        self.shortcut_texts(ctx).next().unwrap_or_default()
    }

    pub fn shortcut_texts(self, ctx: &Context) -> impl Iterator<Item = String> {
        self.spec().shortcuts.iter().map(|shortcut| {
            let key = shortcut.logical_key;
            let key =
                if key.symbol_or_name().is_ascii() || key == Key::Minus { key.symbol_or_name() } else { key.name() };
            let held = ctx.format_modifiers(shortcut.modifiers);
            if held.is_empty() { key.to_owned() } else { format!("{held}+{key}") }
        })
    }

    pub fn tooltip(self, ctx: &Context) -> String {
        format!("{}  ({})", self.title(), self.shortcut_text(ctx))
    }

    /// Takes the command whose shortcut was pressed. Keys that a focused control uses are left to it.
    pub fn pressed(ctx: &Context) -> Option<Self> {
        if ctx.text_edit_focused() {
            return None;
        }
        let has_focus = ctx.memory(|memory| memory.focused().is_some());
        let is_free =
            |keys: &KeyboardShortcut| !has_focus || !matches!(keys.logical_key, Key::ArrowLeft | Key::ArrowRight);
        let bindings = Self::all().flat_map(|command| command.spec().shortcuts.iter().map(move |keys| (command, keys)));
        let mut bindings: Vec<_> = bindings.filter(|(_, keys)| is_free(keys)).collect();
        // A shortcut without Shift also matches with it, so those with it go first.
        bindings.sort_by_key(|(_, keys)| !keys.modifiers.shift);
        ctx.input_mut(|input| bindings.into_iter().find(|(_, keys)| input.consume_shortcut(keys))).map(|found| found.0)
    }
}

/// How each command stands in this frame.
pub struct Availability {
    pub met: Vec<Needs>,
    /// The switches that are on.
    pub lit: Vec<Command>,
}

impl Availability {
    pub fn allows(&self, command: Command) -> bool {
        self.met.contains(&command.spec().needs)
    }
}
