//! Paragraphs and tables, laid out for 80 columns.

use console::Style;
use unicode_width::UnicodeWidthStr;

use crate::report::tables::{Grid, Kind};
use crate::support::text::{one_line, shorten};

pub(super) const WIDTH: usize = 80;
/// Columns move closer together before labels get less room than this.
const LABEL_ROOM: usize = 18;
const LONGEST_LABEL: usize = 200;

pub(super) struct Screen {
    pub text: String,
    pub colour: bool,
}

impl Screen {
    pub fn height(&self) -> usize {
        self.text.lines().count()
    }

    /// Draws only if the screen then has at most `limit` lines. Returns whether it did.
    pub fn draw_within(&mut self, limit: usize, draw: impl FnOnce(&mut Self)) -> bool {
        let before = self.text.len();
        draw(self);
        let fits = self.height() <= limit;
        if !fits {
            self.text.truncate(before);
        }
        fits
    }

    pub fn line(&mut self, line: &str, style: &Style) {
        let styled = style.clone().force_styling(self.colour).apply_to(line.trim_end());
        self.text += &format!("{styled}\n");
    }

    pub fn paragraph(&mut self, mark: &str, text: &str, style: &Style) {
        for (index, line) in wrap(text, WIDTH - mark.len()).iter().enumerate() {
            let shown = if index == 0 { mark } else { "" };
            self.line(&format!("{shown:0$}{line}", mark.len()), style);
        }
    }

    pub fn heading(&mut self, title: &str) {
        self.text.push('\n');
        self.paragraph("", title, &Style::new().bold().cyan());
    }

    pub fn table(&mut self, table: &Grid) {
        let widest = |(index, (_, name)): (usize, &(&str, &str))| {
            table.rows.iter().map(|row| row.cells[index].len()).fold(name.len(), usize::max)
        };
        let mut widths: Vec<usize> = table.columns.iter().enumerate().map(widest).collect();
        let is_roomy = widths.iter().sum::<usize>() + 2 * widths.len() + LABEL_ROOM <= WIDTH;
        widths.iter_mut().for_each(|width| *width += if is_roomy { 2 } else { 1 });
        let labels = table.rows.iter().map(|row| one_line(&row.label).width() + indent(row.kind));
        let room = WIDTH.saturating_sub(widths.iter().sum());
        let room = labels.fold(table.corner.len(), usize::max).min(room);
        let aligned = |cells: &mut dyn Iterator<Item = &str>| -> String {
            cells.zip(&widths).map(|(cell, width)| format!("{cell:>width$}")).collect()
        };

        self.heading(&table.title);
        let dim = Style::new().dim();
        if table.columns.iter().any(|(group, _)| !group.is_empty()) {
            self.line(&format!("{:room$}{}", "", groups(table, &widths)), &dim);
        }
        let header = aligned(&mut table.columns.iter().map(|(_, name)| *name));
        self.row(table.corner, 0, room, &header, &dim);
        for row in &table.rows {
            let style = match row.kind {
                Kind::Baseline => Style::new().dim(),
                Kind::Total => Style::new().bold(),
                Kind::Plain | Kind::Part => Style::new(),
            };
            let cells = aligned(&mut row.cells.iter().map(String::as_str));
            self.row(&shorten(&row.label, LONGEST_LABEL), indent(row.kind), room, &cells, &style);
        }
        if !table.caption.is_empty() {
            self.paragraph("", &table.caption, &dim);
        }
    }

    /// A label with too little room goes above its figures: cut short, two could look the same.
    fn row(&mut self, label: &str, indent: usize, room: usize, cells: &str, style: &Style) {
        let mut beside = " ".repeat(indent) + &one_line(label);
        if beside.width() > room {
            self.paragraph(&" ".repeat(indent), label, style);
            beside.clear();
        }
        self.line(&format!("{beside}{:1$}{cells}", "", room - beside.width()), style);
    }
}

fn indent(kind: Kind) -> usize {
    if kind == Kind::Part { 2 } else { 0 }
}

/// Each group's name, in a rule that spans its columns.
fn groups(table: &Grid, widths: &[usize]) -> String {
    let columns: Vec<_> = table.columns.iter().map(|(group, _)| group).zip(widths).collect();
    let span = |group: &[(&&str, &usize)]| {
        let width = group.iter().map(|(_, width)| *width).sum::<usize>() - 2;
        format!("  {:─^width$}", format!(" {} rule ", group[0].0))
    };
    columns.chunk_by(|a, b| a.0 == b.0).map(span).collect()
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    // Names hold hyphens and slashes, and should stay whole where they can.
    let options = textwrap::Options::new(width)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    textwrap::wrap(&one_line(text), options).into_iter().map(Into::into).collect()
}
