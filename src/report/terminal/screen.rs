//! Paragraphs and tables, laid out for 80 columns.

use std::ops::Range;

use console::Style;
use unicode_width::UnicodeWidthStr;

use crate::report::grid::{Grid, RowKind};
use crate::text::{one_line, shorten};

pub(super) const WIDTH: usize = 80;
/// Columns that would leave labels less room than this go into a table of their own.
const LEAST_LABEL_ROOM: usize = 12;
/// A table's first columns are worth more than keeping each row on one line.
const LEAST_COLUMNS: usize = 5;
const LONGEST_LABEL: usize = 200;
const LONGEST_COLUMN_NAME: usize = 30;

pub(super) struct Screen {
    pub text: String,
    pub colour: bool,
}

impl Screen {
    /// Draws only if the screen then has at most `limit` lines. Returns whether it did.
    pub fn draw_within(&mut self, limit: usize, draw: impl FnOnce(&mut Self)) -> bool {
        let before = self.text.len();
        draw(self);
        let fits = self.text.lines().count() <= limit;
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

    /// A table that is too wide continues below itself.
    pub fn table(&mut self, table: &Grid) {
        self.heading(&table.title);
        let mut done = 0;
        while done < table.columns.len() {
            done = self.columns_from(table, done, false);
        }
        self.caption(table);
    }

    /// As many of a table's columns as fit beside its labels.
    pub fn first_columns(&mut self, table: &Grid) {
        self.heading(&table.title);
        self.columns_from(table, 0, true);
        self.caption(table);
    }

    fn caption(&mut self, table: &Grid) {
        if !table.caption.is_empty() {
            self.paragraph("", &table.caption, &Style::new().dim());
        }
    }

    /// Draws as many columns as fit, and returns the index of the next.
    fn columns_from(&mut self, table: &Grid, first: usize, beside_labels: bool) -> usize {
        let name = |index: usize| {
            shorten(&one_line(&table.columns[index].1), LONGEST_COLUMN_NAME).into_owned()
        };
        let widest = |index: usize| {
            let cells = table.rows.iter().map(|row| row.cells[index].text.len());
            cells.fold(name(index).width(), usize::max)
        };
        let mut widths: Vec<usize> = (first..table.columns.len()).map(widest).collect();
        let needed = |widths: &[usize], gap: usize| widths.iter().map(|w| w + gap).sum::<usize>();
        let labels = table.rows.iter().map(|row| one_line(&row.label).width() + indent(row.kind));
        let longest_label = labels.fold(table.corner.len(), usize::max);
        while widths.len() > 1 && needed(&widths, 1) + LEAST_LABEL_ROOM > WIDTH {
            widths.pop();
        }
        let fits = |columns: &usize| needed(&widths[..*columns], 1) + longest_label <= WIDTH;
        if let Some(columns) = (LEAST_COLUMNS..=widths.len()).rfind(fits).filter(|_| beside_labels)
        {
            widths.truncate(columns);
        }
        let gap = if needed(&widths, 2) + longest_label <= WIDTH { 2 } else { 1 };
        widths.iter_mut().for_each(|width| *width += gap);
        let shown = first..first + widths.len();
        let room = longest_label.min(WIDTH.saturating_sub(widths.iter().sum()));
        let aligned = |text_of: &dyn Fn(usize) -> String| -> String {
            let pad = |(text, width): (String, &usize)| " ".repeat(width - text.width()) + &text;
            shown.clone().map(text_of).zip(&widths).map(pad).collect()
        };

        let dim = Style::new().dim();
        if table.columns.iter().any(|(group, _)| !group.is_empty()) {
            self.line(&format!("{:room$}{}", "", groups(table, shown.clone(), &widths)), &dim);
        }
        self.row(&table.corner, 0, room, &aligned(&name), &dim);
        for row in &table.rows {
            let style = match row.kind {
                RowKind::Baseline => Style::new().dim(),
                RowKind::Total => Style::new().bold(),
                RowKind::Plain | RowKind::Part => Style::new(),
            };
            let cells = aligned(&|index| row.cells[index].text.clone());
            self.row(&shorten(&row.label, LONGEST_LABEL), indent(row.kind), room, &cells, &style);
        }
        shown.end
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

fn indent(kind: RowKind) -> usize {
    if kind == RowKind::Part { 2 } else { 0 }
}

/// Each group's name, in a rule that spans its columns.
fn groups(table: &Grid, shown: Range<usize>, widths: &[usize]) -> String {
    let columns: Vec<_> = table.columns[shown].iter().map(|(group, _)| group).zip(widths).collect();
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
