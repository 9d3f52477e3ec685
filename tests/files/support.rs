//! What the tests share.

use std::ffi::OsStr;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::Result;
use halation::chain::{Chain, Step};
use halation::io::{self, Encoding, Format, Metadata};
use halation::pixels::{Image, Layout, Planes, Sample, Size};
use libtest_mimic::Trial;
use serde_json::Value;

#[derive(Clone, Copy, Debug)]
pub enum Need {
    Corpus,
    Exiftool,
    Libheif,
    /// With `cc`, to build the stand-ins.
    Linux,
    /// With the packages of `requirements.txt`.
    Python,
}

impl Need {
    fn is_met(self) -> bool {
        fn runs(command: &mut Command) -> bool {
            command.output().is_ok_and(|output| output.status.success())
        }
        static EXIFTOOL: LazyLock<bool> = LazyLock::new(|| runs(Command::new("exiftool").arg("-ver")));
        static PYTHON: LazyLock<bool> =
            LazyLock::new(|| runs(python().args(["-c", "import imagecodecs, tifffile, PIL, OpenEXR"])));
        // SAFETY: libheif's initialisers only register its codecs.
        static LIBHEIF: LazyLock<bool> =
            LazyLock::new(|| unsafe { libloading::Library::new("libheif.so.1") }.map(std::mem::forget).is_ok());
        match self {
            Self::Corpus => corpus().join("expected.tsv").exists(),
            Self::Exiftool => *EXIFTOOL,
            Self::Libheif => *LIBHEIF,
            Self::Linux => cfg!(target_os = "linux"),
            Self::Python => *PYTHON,
        }
    }
}

pub fn trial(name: String, needs: &[Need], test: impl FnOnce() -> Result<()> + Send + 'static) -> Trial {
    let missing: Vec<_> = needs.iter().filter(|need| !need.is_met()).collect();
    let name = if missing.is_empty() { name } else { format!("{name} (needs {missing:?})") };
    Trial::test(name, || test().map_err(|error| format!("{error:?}").into())).with_ignored_flag(!missing.is_empty())
}

pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// `HALATION_TEST_BINARY` names another, such as an installed one.
pub fn binary() -> PathBuf {
    std::env::var_os("HALATION_TEST_BINARY").unwrap_or(env!("CARGO_BIN_EXE_halation").into()).into()
}

pub fn corpus() -> PathBuf {
    project().join("../shared/corpus")
}

fn python() -> Command {
    Command::new(std::env::var_os("HALATION_TEST_PYTHON").unwrap_or("python3".into()))
}

fn json_from(command: &mut Command) -> Result<Value> {
    let output = command.output()?;
    anyhow::ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// Runs one of the scripts in `peers/`, which use other programs' codecs.
pub fn peer(script: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<Value>> {
    let script = project().join("tests/files/peers").join(script);
    Ok(serde_json::from_value(json_from(python().arg(script).args(arguments))?)?)
}

/// Tags as `Group:Name`, with plain numbers, and with what exiftool finds wrong.
pub fn exiftool(path: &Path) -> Result<Value> {
    Ok(json_from(
        Command::new("exiftool").args(["-json", "-n", "-G1", "-a", "-all", "-validate", "-warning"]).arg(path),
    )?[0]
        .take())
}

/// Fills an image from `value(channel, x, y)` on the 0..1 scale.
pub fn image_from(
    size: Size,
    channels: usize,
    sample: Sample,
    value: impl Fn(usize, usize, usize) -> f32 + Sync,
) -> Image {
    let layout = Layout { size, planes: if channels < 3 { 1 } else { 3 }, sample };
    let alpha = (channels > layout.planes)
        .then(|| Planes::from_fn(Layout { planes: 1, ..layout }, |_, x, y| value(channels - 1, x, y)));
    Image::new(Planes::from_fn(layout, &value).unwrap(), alpha.transpose().unwrap())
}

pub fn noise(size: Size, channels: usize, sample: Sample) -> Image {
    let mut random = fastrand::Rng::with_seed(size.area() as u64);
    let values: Vec<f32> = (0..size.area() * channels).map(|_| random.f32()).collect();
    image_from(size, channels, sample, |channel, x, y| values[(y * size.width + x) * channels + channel])
}

/// Slow waves, which lossy formats keep closely, and which no flip or turn maps onto themselves.
pub fn smooth(size: Size, channels: usize, sample: Sample) -> Image {
    image_from(size, channels, sample, |channel, x, y| {
        0.55 + 0.35 * (x as f32 / 31.0 + y as f32 / 47.0 + channel as f32).sin()
    })
}

/// Interleaved, on the 0..1 scale.
pub fn values(image: &Image) -> Vec<f32> {
    let (width, channels) = (image.size().width, image.channels());
    (0..image.size().area() * channels)
        .map(|i| image.value(i % channels, i / channels % width, i / channels / width))
        .collect()
}

pub fn numbers(list: &Value) -> Vec<f32> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap() as f32).collect()
}

/// Infinite if only one of a pair is NaN.
pub fn largest_difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len(), "the images differ in size or channels");
    let difference = |(a, b): (&f32, &f32)| if a.is_nan() == b.is_nan() { (a - b).abs() } else { f32::INFINITY };
    a.iter().zip(b).map(difference).fold(0.0, f32::max)
}

pub fn encoding(format: Format, metadata: &Metadata) -> Encoding<'_> {
    Encoding { format, quality: 95, subsampling: Default::default(), lossless: true, metadata, proceed: &|| Ok(()) }
}

pub fn encoded_with(image: &Image, encoding: &Encoding) -> Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    io::encode(image, encoding, &mut file)?;
    Ok(file.into_inner())
}

pub fn encoded(image: &Image, format: Format) -> Result<Vec<u8>> {
    encoded_with(image, &encoding(format, &Metadata::default()))
}

/// The whole message of an error that must occur.
#[track_caller]
pub fn failure<T>(result: Result<T>) -> String {
    format!("{:#}", result.err().expect("it should have failed"))
}

#[track_caller]
pub fn assert_says(message: &str, words: &[&str]) {
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}

/// A scratch folder.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    /// In the format that the name ends in.
    pub fn save(&self, name: impl AsRef<Path>, image: &Image) -> PathBuf {
        self.write(&name, encoded(image, Format::from_path(name.as_ref()).unwrap()).unwrap())
    }

    /// Every file below `name`, hidden ones too, sorted.
    pub fn list(&self, name: &str) -> Vec<String> {
        let root = self.path(name);
        let files = walkdir::WalkDir::new(&root)
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|entry| !entry.file_type().is_dir());
        files.map(|file| file.path().strip_prefix(&root).unwrap().to_string_lossy().into_owned()).collect()
    }

    pub fn open(&self, name: impl AsRef<Path>) -> Image {
        io::open(&self.path(name)).unwrap().image
    }

    /// `halation` on the CPU, in this folder.
    pub fn command(&self) -> Command {
        let mut command = self.program(binary());
        command.args(["--device", "cpu"]);
        command
    }

    /// A program that runs in this folder, apart from the user's settings.
    pub fn program(&self, name: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(name);
        command.env("HALATION_HOME", self.path(".home")).current_dir(self.path(""));
        command
    }

    /// Runs a command line whose words hold no spaces, and which must exit with `code`.
    #[track_caller]
    pub fn run(&self, line: &str, code: i32) -> Said {
        exits(self.command().args(line.split(' ')), code)
    }
}

pub struct Said {
    pub stdout: String,
    pub stderr: String,
}

#[track_caller]
pub fn exits(command: &mut Command, code: i32) -> Said {
    let output = command.output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert_eq!(output.status.code(), Some(code), "{command:?}: {stderr}");
    Said { stdout, stderr }
}

pub fn chain(specs: &[&str]) -> Chain {
    Chain { steps: specs.iter().map(|spec| Step::parse(spec).unwrap()).collect() }
}

/// A name in Latin-1, on systems that allow one.
pub fn not_unicode(extension: &str) -> PathBuf {
    #[cfg(target_os = "linux")]
    let name: &OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"caf\xe9");
    #[cfg(not(target_os = "linux"))]
    let name = "café";
    Path::new(name).with_extension(extension)
}

/// Sets tags with exiftool.
pub fn tag(path: &Path, tags: &[&str]) {
    exits(Command::new("exiftool").args(["-overwrite_original", "-n"]).args(tags).arg(path), 0);
}
