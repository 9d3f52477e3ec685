//! The real program on an X display: xdotool gives it input, xwd looks, and its trace says when to look.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::RecvTimeoutError::Disconnected;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};

use eframe::egui::{Pos2, Vec2, vec2};
use image::{Rgb, RgbImage};
use serde_json::Value;

use crate::editor::{PATIENCE, Sandbox};

pub fn setting(name: &str) -> Option<String> {
    std::env::var(format!("HALATION_TEST_{name}")).ok()
}

pub fn binary() -> PathBuf {
    let given = setting("BINARY").unwrap_or(env!("CARGO_BIN_EXE_halation").to_owned());
    // A test may run it from another folder.
    Path::new(&given).canonicalize().unwrap_or(given.into())
}

/// A program that these tests need and this machine lacks.
pub fn lacking() -> Option<&'static str> {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let mut needed = ["xdotool", "xwd"].into_iter().chain(setting("DISPLAY").is_none().then_some("Xvfb"));
    needed.find(|program| !folders.iter().any(|folder| folder.join(program).is_file()))
}

/// A process that ends with its owner.
struct Owned(Child);

impl Drop for Owned {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

pub struct Display {
    name: String,
    _server: Option<Owned>,
    /// Tests take turns, since they may share one pointer and one keyboard.
    _turn: MutexGuard<'static, ()>,
}

impl Display {
    pub fn new() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(name) = setting("DISPLAY") {
            return Self { name, _server: None, _turn: turn };
        }
        let mut xvfb = Command::new("Xvfb");
        xvfb.args("-displayfd 1 -screen 0 1920x1080x24 -nolisten tcp -noreset".split(' '));
        let mut server = Owned(xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().expect("Xvfb starts").unwrap();
        Self { name: format!(":{number}"), _server: Some(server), _turn: turn }
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env("DISPLAY", &self.name).env_remove("WAYLAND_DISPLAY");
        command
    }

    fn output<'a>(&self, program: &str, arguments: impl IntoIterator<Item = &'a str>) -> Vec<u8> {
        let output = self.command(program).args(arguments).output().unwrap();
        assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    fn xdotool(&self, arguments: &str) -> String {
        String::from_utf8(self.output("xdotool", arguments.split(' '))).unwrap()
    }
}

pub struct Window<'a> {
    display: &'a Display,
    id: String,
    trace: mpsc::Receiver<Value>,
    program: Owned,
    /// The trace's account of the newest exact frame.
    pub frame: Value,
}

impl<'a> Window<'a> {
    /// Returns once `image` is on screen.
    pub fn open(display: &'a Display, sandbox: &Sandbox, image: &Path, scale: f32) -> Self {
        Self::start(display, sandbox, scale, |halation| {
            halation.arg(image).args(["--device", &setting("DEVICE").unwrap_or("cpu".to_owned())]);
        })
    }

    /// `prepare` gives the arguments, which name an image.
    pub fn start(display: &'a Display, sandbox: &Sandbox, scale: f32, prepare: impl FnOnce(&mut Command)) -> Self {
        let mut halation = display.command(binary());
        prepare(&mut halation);
        halation.env("HALATION_HOME", sandbox.home()).env("HALATION_TRACE", "1");
        // The only file dialog is one that a test puts in its own folder.
        halation.env("DBUS_SESSION_BUS_ADDRESS", "disabled:").env("PATH", sandbox.path(""));
        halation.env("WINIT_X11_SCALE_FACTOR", scale.to_string());
        let mut program = Owned(halation.stderr(Stdio::piped()).spawn().unwrap());

        let (sender, trace) = mpsc::channel();
        let lines = BufReader::new(program.0.stderr.take().unwrap()).lines().map_while(Result::ok);
        std::thread::spawn(move || {
            for line in lines {
                serde_json::from_str(&line).map_or_else(|_| eprintln!("{line}"), |event| _ = sender.send(event));
            }
        });
        let mut window = Self { display, id: String::new(), trace, program, frame: Value::Null };
        window.await_frame(|_| true);
        window.id = display.xdotool(&format!("search --onlyvisible --pid {}", window.program.0.id())).trim().to_owned();
        display.xdotool(&format!("windowfocus --sync {}", window.id));
        window.move_to(Pos2::ZERO);
        window
    }

    /// Waits for an event whose details pass `test`, and returns them.
    #[track_caller]
    pub fn await_event(&mut self, name: &str, test: impl Fn(&Value) -> bool) -> Value {
        loop {
            let event = match self.trace.recv_timeout(PATIENCE) {
                Ok(event) => event,
                Err(Disconnected) => panic!("the editor ended before any {name} came"),
                Err(_) => {
                    self.screenshot("stuck");
                    panic!("no {name} came")
                }
            };
            assert_ne!(event["event"], "error", "{event}");
            if event["details"]["is_final"] == true {
                self.frame = event["details"].clone();
                self.frame["ms"] = event["ms"].clone();
            }
            if event["event"] == name && test(&event["details"]) {
                return event["details"].clone();
            }
        }
    }

    #[track_caller]
    pub fn await_notice(&mut self, start: &str) {
        self.await_event("notice", |text| text.as_str().unwrap().starts_with(start));
    }

    /// Waits until a new exact frame that passes `test` is on screen.
    #[track_caller]
    pub fn await_frame(&mut self, test: impl Fn(&Value) -> bool) {
        self.await_event("frame", |frame| frame["is_final"] == true && test(frame));
    }

    /// Waits until an edit is made, and its exact frame is on screen.
    #[track_caller]
    pub fn await_edit(&mut self) {
        let edit = self.await_event("edit", |_| true);
        self.await_generation(&edit);
    }

    /// Waits until the exact frame that `event` belongs to, or a later one, is on screen.
    #[track_caller]
    pub fn await_generation(&mut self, event: &Value) {
        let generation = event["generation"].as_u64();
        if self.frame["generation"].as_u64() < generation {
            self.await_frame(|frame| frame["generation"].as_u64() >= generation);
        }
    }

    /// Presses Ctrl+Q, and expects a clean exit.
    pub fn quit(mut self) {
        self.key("ctrl+q");
        while let Ok(event) = self.trace.recv_timeout(PATIENCE).inspect_err(|cause| assert_eq!(*cause, Disconnected)) {
            assert_ne!(event["event"], "error", "{event}");
        }
        assert!(self.program.0.wait().unwrap().success());
    }

    pub fn process(&self) -> u32 {
        self.program.0.id()
    }

    pub fn resize(&mut self, size: Vec2) {
        let before = self.frame["pane"].clone();
        self.display.xdotool(&format!("windowsize {} {} {}", self.id, size.x, size.y));
        self.await_frame(|frame| frame["pane"] != before);
    }

    pub fn key(&self, key: &str) {
        self.display.xdotool(&format!("key {key}"));
    }

    pub fn hold_key(&self, key: &str) {
        self.display.xdotool(&format!("keydown {key}"));
    }

    pub fn release_key(&self, key: &str) {
        self.display.xdotool(&format!("keyup {key}"));
    }

    pub fn type_text(&self, text: &str) {
        self.display.output("xdotool", ["type", "--", text]);
    }

    pub fn move_to(&self, Pos2 { x, y }: Pos2) {
        self.display.xdotool(&format!("mousemove --window {} {x:.0} {y:.0}", self.id));
    }

    pub fn hold_button(&self) {
        self.display.xdotool("mousedown 1");
    }

    /// Lets go, and moves to the window's corner before a frame can be drawn.
    pub fn flick_away(&self) {
        self.display.xdotool(&format!("mouseup 1 mousemove --window {} 0 0", self.id));
    }

    pub fn size(&self) -> Vec2 {
        let geometry = self.display.xdotool(&format!("getwindowgeometry --shell {}", self.id));
        let side = |name| geometry.lines().find_map(|line| line.strip_prefix(name)?.parse().ok()).unwrap();
        vec2(side("WIDTH="), side("HEIGHT="))
    }

    pub fn pixels(&self) -> RgbImage {
        let dump = self.display.output("xwd", ["-silent", "-nobdrs", "-id", &self.id]);
        let field = |index: usize| u32::from_be_bytes(dump.as_chunks().0[index]);
        let [header, width, height, bits, row_bytes, colors] = [0, 4, 5, 11, 12, 19].map(field);
        RgbImage::from_fn(width, height, |x, y| {
            let pixel = &dump[(header + 12 * colors + y * row_bytes + x * bits / 8) as usize..];
            Rgb([pixel[2], pixel[1], pixel[0]])
        })
    }

    /// The window's pixels, which are kept under `name` if a folder was given.
    pub fn screenshot(&self, name: &str) -> RgbImage {
        let shot = self.pixels();
        if let Some(folder) = setting("SCREENSHOTS").map(PathBuf::from) {
            std::fs::create_dir_all(&folder).unwrap();
            shot.save(folder.join(format!("{name}.png"))).unwrap();
        }
        shot
    }

    /// The canvas's left, top, width and height, in the window's pixels.
    pub fn pane(&self) -> [u32; 4] {
        [0, 1, 2, 3].map(|index| self.frame["pane"][index].as_f64().unwrap() as u32)
    }

    /// Where the image's top left corner is in the window.
    pub fn origin(&self) -> [i64; 2] {
        [0, 1].map(|axis| i64::from(self.pane()[axis]) + self.frame["origin"][axis].as_f64().unwrap() as i64)
    }
}
