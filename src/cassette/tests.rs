use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::disk::segments::Appender;
use crate::provider::chat::{Output, Turn};
use crate::testing::seeded;

fn question(content: &str) -> Question {
    serde_json::from_value(json!({
        "provider": "openai",
        "request": {
            "model": "m",
            "messages": [{"role": "user", "content": content}],
            "schema": {"name": "n", "description": "d", "parameters": {"b": 1, "a": 2}},
            "sample": 1,
        },
    }))
    .unwrap()
}

fn recording(content: &str, reply: &str) -> Recording {
    Recording::new("case", question(content), "server", Reply::text(reply))
}

fn open(folder: &Path) -> Result<(Cassette, Vec<String>)> {
    let mut cassette = Cassette::new(folder.to_owned(), None);
    let warnings = cassette.refresh()?;
    Ok((cassette, warnings))
}

#[track_caller]
fn assert_key(question: &Question, expected: &str) {
    assert_eq!(question.key().to_string(), expected);
}

/// The expected keys were computed in Python, from the layout that `key.rs` describes.
#[test]
fn keys_are_pinned() {
    let mut question = question("é \"x\"\n");
    assert_key(&question, "e8379d7de113eafd57cb22548d4a8af0ec11c46691eb72e4b512c4f9a9b1100b");
    question.revision = Some("q4".into());
    question.request.output = Some(Output::JsonSchema);
    question.request.temperature = Some(0.0);
    question.request.reasoning_effort = Some("none".into());
    question.request.max_tokens = Some(400);
    question.request.extra = json!({"top_p": 0.5, "seed": 1}).as_object().unwrap().clone();
    question.request.sample = 2;
    assert_key(&question, "bc935fb0df966555f1e3d7599de783b64ab7242474e6c5e85bbf4bee73f82dac");
}

/// Computed in Python too.
#[test]
fn the_keys_of_a_conversation_are_pinned() {
    let mut question = question("x");
    question.request.functions = vec![(*question.request.schema).clone()];
    question.request.tree = Some("abc".to_owned());
    assert_key(&question, "9f15ed5c2b26c34c845fffbe9fb56607f69d9804b7af6f5ba17a8484abf866e9");
    let reply = Reply { body: json!({"z": 1.5, "a": "é"}), ..Reply::text("") };
    for (follow_up, key) in [
        (
            json!({"results": [{"text": "1: é\n"}, {"text": "no", "is_error": true}]}),
            "ab78e69d2e66d5bc4deb698e077f176443a50b10d8febda6005c9dfe805f9e50",
        ),
        (
            json!({"results": [], "closing": "Now."}),
            "cf34b8992fc7036ef376350dac88ba8e0ecd64df164d6e964d662e449f738d09",
        ),
    ] {
        let follow_up = serde_json::from_value(follow_up).unwrap();
        question.request.turns.push(Turn { reply: reply.clone(), follow_up });
        assert_key(&question, key);
        let line = Recording::new("c", question.clone(), "s", Reply::text("")).line().unwrap();
        let stored: Recording = serde_json::from_str(&line).unwrap();
        assert_eq!((stored.key, stored.check_key()), (question.key(), Ok(())));
    }
}

#[test]
fn the_order_of_a_schemas_fields_is_in_the_key() {
    let mut swapped = question("x");
    Arc::make_mut(&mut swapped.request.schema).parameters = json!({"a": 2, "b": 1});
    assert_ne!(swapped.key(), question("x").key());
}

#[test]
fn the_earlier_recording_wins_whatever_the_file_names() {
    for names in [["a.jsonl", "b.jsonl"], ["b.jsonl", "a.jsonl"]] {
        let folder = tempfile::tempdir().unwrap();
        for (name, (second, reply)) in names.iter().zip([(1, "first"), (2, "second")]) {
            let mut line = recording("x", reply);
            line.time = Timestamp::from_second(second).unwrap();
            fs::write(folder.path().join(name), line.line().unwrap() + "\n").unwrap();
        }
        let (cassette, _) = open(folder.path()).unwrap();
        let reply = cassette.reply(&question("x").key()).unwrap().unwrap();
        let occasion = Occasion::new(Timestamp::from_second(1).unwrap(), "");
        assert_eq!(reply, Reply { occasion, ..Reply::text("first") });
    }
}

#[test]
fn a_model_name_cannot_leave_the_cassettes_folder() {
    assert_eq!(folder(Path::new("c"), "..", "../a/b:7b"), Path::new("c/__/_._a_b_7b"));
    assert_eq!(
        folder(Path::new("c"), "openai", "gpt-6.1-terra"),
        Path::new("c/openai/gpt-6.1-terra")
    );
}

#[test]
fn a_reply_too_deep_to_read_back_is_not_stored() {
    let mut deep = recording("x", "y");
    (0..127).for_each(|_| deep.reply.body = json!([deep.reply.body]));
    assert!(deep.line().is_err());
}

#[test]
fn a_cassette_cut_at_any_byte_keeps_its_whole_lines() {
    let folder = tempfile::tempdir().unwrap();
    let recordings = [recording("één", "1.5e3 \u{1f600}"), recording("two\n", "\\")];
    let mut segment = Appender::create(folder.path()).unwrap();
    recordings.iter().for_each(|line| segment.append(&line.line().unwrap()).unwrap());
    let path = &segments::list(folder.path()).unwrap()[0];
    let whole = fs::read(path).unwrap();
    let ends: Vec<usize> = memchr::memchr_iter(b'\n', &whole).collect();

    for cut in 0..=whole.len() {
        fs::write(path, &whole[..cut]).unwrap();
        let (cassette, warnings) = open(folder.path()).unwrap();
        for (line, end) in recordings.iter().zip(&ends) {
            let expected = (cut >= *end).then(|| as_replayed(line));
            assert_eq!(cassette.reply(&line.key).unwrap(), expected, "cut at {cut}");
        }
        let is_clean = cut == 0 || ends.iter().any(|end| cut == *end || cut == end + 1);
        assert_eq!(warnings.is_empty(), is_clean, "cut at {cut}");
    }
}

#[test]
fn a_cassette_that_is_pruned_while_it_is_read_never_gives_another_reply() {
    let folder = tempfile::tempdir().unwrap();
    let recordings = [recording("a", "1"), recording("b", "2"), recording("c", "3")];
    let mut segment = Appender::create(folder.path()).unwrap();
    recordings.iter().for_each(|line| segment.append(&line.line().unwrap()).unwrap());
    let (mut cassette, _) = open(folder.path()).unwrap();

    upkeep::set_aside(folder.path(), folder.path(), |line| line.key == recordings[0].key).unwrap();
    assert!(cassette.is_stale() && cassette.reply(&recordings[1].key).is_err());
    cassette.refresh().unwrap();
    assert_eq!(cassette.reply(&recordings[1].key).unwrap().unwrap(), as_replayed(&recordings[1]));
    assert!(!cassette.has(&recordings[0].key));
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn a_key_survives_being_stored(content: String, temperature in 0.0..2.0_f64, seed: i32) {
        let mut question = question(&content);
        question.request.temperature = Some(temperature);
        question.request.extra.insert("seed".into(), seed.into());
        let line = Recording::new("c", question.clone(), "s", Reply::text("")).line().unwrap();
        let stored: Recording = serde_json::from_str(&line).unwrap();
        prop_assert_eq!(stored.question().unwrap().key(), question.key());
    }

    #[test]
    fn what_is_hashed_is_canonical(text in "(?s).{0,20}", temperature in 0.0..1e22_f64, tokens: u32) {
        let mut question = Question { revision: Some(text.clone()), ..question(&text) };
        let request = &mut question.request;
        (request.temperature, request.max_tokens) = (Some(temperature), Some(tokens.into()));
        (request.output, request.reasoning_effort) = (Some(Output::Tool), Some(text.clone()));
        request.extra.extend([("z".into(), json!(1.0)), (text, json!([temperature]))]);
        let hashed = question.canonical(1);
        prop_assert_eq!(serde_json_canonicalizer::pipe(&hashed).unwrap(), hashed);
    }

    #[test]
    fn a_key_ignores_the_order_of_extra_but_not_its_values(
        extra in prop::collection::btree_map("[a-zé]{1,3}", 0..9_u8, 1..5),
    ) {
        let key = |pairs: Vec<(&String, u8)>| {
            let mut question = question("x");
            question.request.extra = pairs.into_iter().map(|(k, v)| (k.clone(), v.into())).collect();
            question.key()
        };
        let pairs = || extra.iter().map(|(name, value)| (name, *value));
        prop_assert_eq!(key(pairs().collect()), key(pairs().rev().collect()));
        prop_assert_ne!(key(pairs().collect()), key(pairs().map(|(k, v)| (k, v + 1)).collect()));
    }

    #[test]
    fn the_keys_of_samples_are_those_of_each_sample(content in r#"(x|"sample":1,|[,"\\\n]){0,6}"#) {
        let mut question = question(&content);
        question.request.extra.insert("sample".into(), 1.into());
        for (key, sample) in question.clone().keys(12).into_iter().zip(1..) {
            question.request.sample = sample;
            prop_assert_eq!(key, question.key());
        }
    }
}

#[test]
fn no_segment_grows_past_what_a_git_host_takes() {
    let folder = tempfile::tempdir().unwrap();
    let (mut segment, line) = (Appender::create(folder.path()).unwrap(), "x".repeat(20 << 20));
    (0..3).for_each(|_| segment.append(&line).unwrap());
    let paths = segments::list(folder.path()).unwrap();
    let mut sizes: Vec<u64> = paths.iter().map(|p| p.metadata().unwrap().len() >> 20).collect();
    sizes.sort();
    assert_eq!(sizes, [20, 40]);
}

/// A line's reply, with the time and server that it is priced by.
fn as_replayed(line: &Recording) -> Reply {
    Reply { occasion: Occasion::new(line.time, &line.server), ..line.reply.clone() }
}
