//! Drawing one program, in a flawed and a safe form, with its check.

use super::dice::Dice;
use super::language::{Language, Module};
use super::templates::{PieceTemplate, SinkTemplate, Step, TEMPLATES};
use super::words::{Bindings, Vocabulary};
use crate::case::Place;

/// What the recipe asks of one pair. The seed decides the rest.
#[derive(Clone, Copy)]
pub(super) struct PairSpec {
    pub language: Language,
    pub category: &'static str,
    pub sink: &'static SinkTemplate,
    pub depth: usize,
    pub files: usize,
}

/// A file's name and its text.
pub(super) type NamedText = (String, String);

pub(super) struct Twins {
    /// The two programs' files. Chance decides which program is the first.
    pub programs: [Vec<NamedText>; 2],
    /// The index of the flawed program.
    pub flawed: usize,
    pub check: NamedText,
    /// The line at which the value enters the sink. Places are the same in both programs.
    pub sink: Place,
    /// The lines that decide which value gets there. Changing any one of them mends the flaw.
    pub deciding: Vec<Place>,
    /// The templates' names, from the opening to the closing.
    pub steps: Vec<&'static str>,
    /// The name of the step in which the twins differ.
    pub spot: &'static str,
}

pub(super) fn draw(spec: PairSpec, dice: Dice, number: usize) -> Twins {
    let PairSpec { language, sink, depth, .. } = spec;
    let mut words = Vocabulary::new(dice, language);
    let dice = &mut words.dice;

    let suits = |(name, _): &&Step| !sink.not_opened_by.contains(name);
    let openings: Vec<_> = TEMPLATES.openings.iter().filter(suits).collect();
    let mut chain = vec![*dice.pick(&openings)];
    chain.extend(dice.deal(&TEMPLATES.steps, depth - 1));
    chain.push(dice.pick(&TEMPLATES.closings));

    // The closing is never the spot, so even at depth 1 the spot alone does not give the label.
    let spot = dice.below(depth);
    let exchanges: Vec<bool> = chain.iter().map(|_| dice.toss()).collect();
    // An opening's first form puts the raw value first, and a closing's passes the first value on.
    let flawed = exchanges.iter().filter(|&&exchange| exchange).count() % 2;
    let forms = exchanges.iter().enumerate().map(|(step, &exchange)| {
        [exchange, if step == spot { !exchange } else { exchange }].map(usize::from)
    });

    let mut draft = ProgramDraft::new(spec, words);
    let check = draft.fill(&chain, forms.collect(), number);
    let (mut programs, mut sink, mut deciding) = ([vec![], vec![]], Place::default(), vec![]);
    for module in &draft.modules {
        let (file, text) = (module.file_name(), module.text());
        let mut texts = [String::new(), String::new()];
        for (line, number) in text.split_inclusive('\n').zip(1..) {
            let Some((before, forms, after)) = marked(line) else {
                texts.iter_mut().for_each(|text| text.push_str(line));
                continue;
            };
            let place = Place { file: file.clone(), lines: Some((number, number)) };
            match forms.len() {
                1 => sink = place,
                _ => deciding.push(place),
            }
            for (text, form) in texts.iter_mut().zip(forms.iter().cycle()) {
                text.extend([before, form, after]);
            }
        }
        programs.iter_mut().zip(texts).for_each(|(files, text)| files.push((file.clone(), text)));
    }
    let steps: Vec<&str> = chain.iter().map(|(name, _)| name.as_str()).collect();
    Twins { programs, flawed, check, sink, deciding, spot: steps[spot], steps }
}

/// Splits a text at its mark: `<<one form||the other>>` in a step, or `<<the value>>` in a sink.
fn marked(text: &str) -> Option<(&str, Vec<&str>, &str)> {
    let (before, rest) = text.split_once("<<")?;
    let (forms, after) = rest.split_once(">>")?;
    Some((before, forms.split("||").collect(), after))
}

/// A program whose marks are still in place. A step's mark holds its form in each twin.
struct ProgramDraft {
    spec: PairSpec,
    words: Vocabulary,
    modules: Vec<Module>,
}

impl ProgramDraft {
    fn new(spec: PairSpec, mut words: Vocabulary) -> Self {
        let module = |index| {
            let list = if index == 0 { "entry_file" } else { "other_file" };
            let word = words.draw(list, &mut Bindings::new(&TEMPLATES.common.words));
            Module::new(spec.language, &word)
        };
        let mut modules: Vec<Module> = (0..spec.files).map(module).collect();
        let domain = words.domain;
        modules[0].about = Some(format!("Serves /{} for {}.", domain.things, domain.about));
        Self { spec, words, modules }
    }

    /// Writes the program from its sink back to its entry, and returns its check.
    fn fill(
        &mut self,
        chain: &[&'static Step],
        forms: Vec<[usize; 2]>,
        number: usize,
    ) -> NamedText {
        let PairSpec { language, sink, files, .. } = self.spec;
        // The chain, the sink and the defences are spread in that order. Calls then only go
        // forward, so no two files import each other.
        let parts = chain.len() + 2;
        let file_of = |part: usize| part * files.min(parts) / parts;
        let (sink_file, defence_file) = (file_of(parts - 2), file_of(parts - 1));

        let mut shared = Bindings::new(&sink.words);
        let field = self.words.word("field", &mut shared).to_owned();
        let entry = self.words.word("entry", &mut shared).to_owned();
        let defend = self.define("defend", &sink.defence, &mut shared, defence_file, 0);
        let mut next = self.define("this", &sink.sink, &mut shared, sink_file, file_of(parts - 3));
        for (step, (_, template)) in chain.iter().enumerate().rev() {
            let file = file_of(step);
            let mut bindings = Bindings::new(&template.words);
            bindings.set("next", &next);
            if step > 0 {
                next = self.define("this", template, &mut bindings, file, file_of(step - 1));
            } else {
                bindings.set("this", &entry);
                bindings.set("field", &field);
                bindings.set("defend", &defend);
                if template.text(language).contains("$other_defence") {
                    bindings.set("other_defence", &self.define_other_defence(defence_file));
                }
                self.add(template, &mut bindings, file);
            }
            let piece = self.modules[file].pieces.last_mut().expect("it was just added");
            let (before, both, after) = marked(piece).expect("every step has two forms");
            let [first, second] = forms[step].map(|form| both[form]);
            *piece = format!("{before}<<{first}||{second}>>{after}");
        }

        for file in 0..files {
            let count = 1 + self.words.dice.below(2);
            for template in self.words.dice.deal(&TEMPLATES.unrelated, count) {
                self.add(template, &mut Bindings::new(&template.words), file);
            }
            self.words.dice.shuffle(&mut self.modules[file].pieces);
        }

        let mut check = Module::new(language, &format!("check_{number:05}"));
        shared.set("check", &check.name);
        shared.set("entry_file", &self.modules[0].name);
        shared.set("defence_file", &self.modules[defence_file].name);
        for template in [&sink.check, &TEMPLATES.common.check] {
            check.pieces.push(self.words.fill(template.text(language), &mut shared));
        }
        (check.file_name(), check.text())
    }

    fn add(&mut self, template: &'static PieceTemplate, bindings: &mut Bindings, file: usize) {
        let piece = self.words.fill(template.text(self.spec.language), bindings);
        self.modules[file].pieces.push(piece);
    }

    /// Adds the function that `placeholder` names to a file, and says how the file `caller` calls
    /// it. It is private where it can be, so that no reader takes it for a second way in.
    fn define(
        &mut self,
        placeholder: &'static str,
        template: &'static PieceTemplate,
        bindings: &mut Bindings,
        file: usize,
        caller: usize,
    ) -> String {
        let mut name = self.words.word(placeholder, bindings).to_owned();
        if file == caller && self.spec.language == Language::Python {
            name.insert(0, '_');
            bindings.set(placeholder, &name);
        }
        self.add(template, bindings, file);
        if file == caller {
            return name;
        }
        let Module { name: module, pieces, .. } = &mut self.modules[file];
        let (module, piece) = (module.clone(), pieces.last_mut().expect("it was just added"));
        let declaration = format!("static String {name}(");
        *piece = piece.replace(&format!("private {declaration}"), &declaration);
        self.modules[caller].import(&module, &name)
    }

    /// Adds a defence that is of no use against this sink, and says how the entry calls it.
    fn define_other_defence(&mut self, file: usize) -> String {
        let category = self.words.dice.pick(&self.spec.sink.not_helped_by);
        let other = &TEMPLATES.sinks[category];
        self.define("defend", &other.defence, &mut Bindings::new(&other.words), file, 0)
    }
}
