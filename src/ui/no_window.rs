//! Why no window could be opened, in a user's words.

#[derive(Debug)]
pub struct NoWindow(String);

impl From<eframe::Error> for NoWindow {
    fn from(error: eframe::Error) -> Self {
        let is_unset = |name| std::env::var_os(name).is_none_or(|value| value.is_empty());
        if cfg!(target_os = "linux") && ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().all(is_unset) {
            return Self("there is no display".to_owned());
        }
        // winit starts with the place in its own source.
        let cause = error.to_string();
        let cause =
            cause.split_once(".rs:").and_then(|(_, rest)| rest.split_once(": ")).map_or(&*cause, |(_, rest)| rest);
        Self(format!("no window could be opened: {cause}"))
    }
}

impl std::fmt::Display for NoWindow {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NoWindow {}
