//! Progress and warnings, on stderr. A library caller sees none of it but the kept warnings.

use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::sync::locked;
use crate::text;

/// How often progress is printed as a line where no bar can be drawn, as in a CI log.
const LOG_INTERVAL: Duration = Duration::from_secs(15);

/// Clones share their bars and warnings.
#[derive(Debug, Clone)]
pub(crate) struct Progress {
    visible: bool,
    bars: MultiProgress,
    warnings: Arc<Mutex<Vec<String>>>,
}

impl Progress {
    pub fn new(visible: bool) -> Self {
        let target =
            if visible { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
        Self { visible, bars: MultiProgress::with_draw_target(target), warnings: Arc::default() }
    }

    pub fn say(&self, message: &str) {
        if self.visible {
            // A closed stderr must not end a run that is being paid for.
            let _ =
                self.bars.suspend(|| writeln!(std::io::stderr(), "{}", text::printable(message)));
        }
    }

    /// Says a warning, unless it has been said.
    pub fn warn(&self, message: String) {
        let mut warnings = locked(&self.warnings);
        if !warnings.contains(&message) {
            self.say(&format!("warning: {message}"));
            warnings.push(message);
        }
    }

    pub fn warn_all(&self, messages: Vec<String>) {
        messages.into_iter().for_each(|message| self.warn(message));
    }

    pub fn warnings(&self) -> Vec<String> {
        locked(&self.warnings).clone()
    }

    pub fn bar(&self, label: &str, total: usize) -> Bar<'_> {
        let layout = "{prefix} {wide_bar} {pos}/{len} {msg} eta {eta}";
        let style = ProgressStyle::with_template(layout).expect("the layout is a constant");
        let bar = ProgressBar::with_draw_target(Some(total as u64), ProgressDrawTarget::hidden())
            .with_style(style)
            .with_prefix(text::one_line(&text::shorten(label, 32)))
            .with_finish(ProgressFinish::AndClear);
        let bar = self.bars.add(bar);
        bar.tick();
        Bar { progress: self, bar, logged: Mutex::new(Instant::now()) }
    }

    /// A function that moves a new progress bar on by one, from any thread.
    pub fn counter<'a>(&'a self, label: &str, total: usize) -> impl Fn() + Sync + use<'a> {
        let bar = self.bar(label, total);
        move || bar.advance(String::new())
    }
}

/// It is cleared when dropped.
pub(crate) struct Bar<'a> {
    progress: &'a Progress,
    bar: ProgressBar,
    logged: Mutex<Instant>,
}

impl Bar<'_> {
    pub fn set(&self, done: usize, detail: String) {
        self.bar.set_position(done as u64);
        self.show(detail);
    }

    pub fn advance(&self, detail: String) {
        self.bar.inc(1);
        self.show(detail);
    }

    /// Changes only the words beside the bar.
    pub fn show(&self, detail: String) {
        let mut logged = locked(&self.logged);
        if self.bar.is_hidden() && logged.elapsed() >= LOG_INTERVAL {
            *logged = Instant::now();
            let (done, total) = (self.bar.position(), self.bar.length().unwrap_or_default());
            self.progress.say(&format!("{}: {done}/{total} {detail}", self.bar.prefix()));
        }
        self.bar.set_message(detail);
    }
}
