//! OpenAI's Responses.

use serde_json::{Value, json};

use super::{
    call, dialogue, instructions, items, results, schema, set, string, tokens, user_message,
};
use crate::provider::Descriptor;
use crate::provider::chat::{Content, Finish, Output, Request, Schema, Turn, Usage};

pub(super) fn encode(descriptor: &Descriptor, request: &Request) -> Value {
    let name = &request.schema.name;
    let output = request.output.unwrap_or(Output::JsonSchema);
    // JSON mode wants the word "JSON" in the input, and does not look in `instructions`.
    let (opening, instructions): (Vec<_>, _) = match output {
        Output::Json => (request.messages.iter().collect(), None),
        _ => (dialogue(request).collect(), instructions(request)),
    };
    let opening = opening.into_iter().map(|message| json!(message));
    let input: Value = opening.chain(request.turns.iter().flat_map(items_of)).collect();
    // Unless told not to, the server keeps the user's code for a month.
    let mut body = json!({"model": request.model, "input": input, "store": false});
    match output {
        Output::JsonSchema => {
            let schema = schema::strict(descriptor, request);
            body["text"]["format"] =
                json!({"type": "json_schema", "name": name, "schema": schema, "strict": true});
        }
        Output::Tool => {
            let (parameters, strict) = schema::for_function(descriptor, request);
            body["tools"] = json!([tool(&request.schema, &parameters, strict)]);
            body["tool_choice"] = json!({"type": "function", "name": name});
            set(&mut body, &["tool_choice"], descriptor.tool_choice.as_deref());
        }
        Output::Json => body["text"]["format"] = json!({"type": "json_object"}),
        Output::Text => {}
    }
    if !request.functions.is_empty() {
        // Strict is the default here, and would make every optional argument required.
        body["tools"] = request.functions.iter().map(|f| tool(f, &f.parameters, false)).collect();
        set(&mut body, &["tool_choice"], request.forbids_calls().then_some("none"));
        // Nothing is stored, so reasoning can come back only in this form.
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    set(&mut body, &["instructions"], instructions);
    set(&mut body, &["temperature"], request.temperature);
    set(&mut body, &["reasoning", "effort"], request.reasoning_effort.as_deref());
    set(&mut body, &["max_output_tokens"], request.max_tokens);
    body
}

fn tool(Schema { name, description, .. }: &Schema, parameters: &Value, strict: bool) -> Value {
    json!({
        "type": "function",
        "name": name,
        "description": description,
        "parameters": parameters,
        "strict": strict,
    })
}

/// Every item of the model's output, then one for each result.
fn items_of(turn: &Turn) -> impl Iterator<Item = Value> {
    let mut said = items(&turn.reply.body["output"]).to_vec();
    if turn.follow_up.results.is_empty() {
        // Reasoning is refused without the item that followed it, which a lost call lacks.
        while said.pop_if(|item| item["type"] == "reasoning").is_some() {}
    }
    let results = results(turn).map(|(call, result)| {
        json!({"type": "function_call_output", "call_id": call.id, "output": result.text})
    });
    said.into_iter().chain(results).chain(turn.follow_up.words().map(user_message))
}

pub(super) fn read(body: &Value) -> Option<Content> {
    let output = body["output"].as_array()?;
    let of_type = |kind: &'static str| output.iter().filter(move |item| item["type"] == kind);
    let joined = |kind: &str, field: &str, wanted: &dyn Fn(&Value) -> bool| -> String {
        let parts = of_type("message").filter(|m| wanted(m)).flat_map(|m| items(&m["content"]));
        parts.filter(|part| part["type"] == kind).map(|part| string(&part[field])).collect()
    };
    let refusal = joined("refusal", "refusal", &|_| true);
    // Commentary is what a model says on its way to the answer.
    let mut text = joined("output_text", "text", &|message| message["phase"] != "commentary");
    let commentary = joined("output_text", "text", &|message| message["phase"] == "commentary");
    let mut finish = match string(&body["status"]) {
        "failed" | "cancelled" | "queued" | "in_progress" => return None,
        "" if output.is_empty() => return None,
        _ if !refusal.is_empty() => Finish::Refused,
        "incomplete" if body["incomplete_details"]["reason"] == "content_filter" => Finish::Refused,
        "incomplete" => Finish::Truncated,
        _ => Finish::Complete,
    };
    let calls: Vec<_> = of_type("function_call")
        .filter_map(|c| call(&c["call_id"], &c["name"], &c["arguments"]))
        .collect();
    // Ollama says `completed` of a reply that its limit cut off.
    let limit = body["max_output_tokens"].as_u64().filter(|limit| *limit > 0);
    let is_at_limit = limit.is_some_and(|limit| tokens(&body["usage"]["output_tokens"]) >= limit);
    let may_be_whole = !calls.is_empty() || text.trim_end().ends_with(['}', '`']);
    if finish == Finish::Complete && is_at_limit && !may_be_whole {
        finish = Finish::Truncated;
    }
    let mut remark = None;
    let is_empty = finish == Finish::Complete && text.trim().is_empty() && calls.is_empty();
    let thoughts = of_type("reasoning").flat_map(|item| items(&item["content"]));
    let reasoning: String = thoughts.map(|part| string(&part["text"])).collect();
    if is_empty && !commentary.is_empty() {
        (text, finish) = (commentary, Finish::Malformed);
        remark = Some("the model sent only commentary, and no final answer");
    } else if is_empty && !reasoning.is_empty() {
        (text, finish) = (reasoning, Finish::Malformed);
        remark = Some("the model sent only reasoning, and no final answer");
    }
    Some(Content {
        text: if refusal.is_empty() { text } else { refusal },
        calls,
        finish,
        remark,
        model: body["model"].as_str().map(str::to_owned),
        ..Content::default()
    })
}

pub(super) fn usage(usage: &Value) -> Option<Usage> {
    Some(Usage {
        input_tokens: usage["input_tokens"].as_u64()?,
        cached_input_tokens: tokens(&usage["input_tokens_details"]["cached_tokens"]),
        cache_write_tokens: tokens(&usage["input_tokens_details"]["cache_write_tokens"]),
        output_tokens: tokens(&usage["output_tokens"]),
        reasoning_tokens: tokens(&usage["output_tokens_details"]["reasoning_tokens"]),
        ..Usage::default()
    })
}
