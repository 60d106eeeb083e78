# Every key of a descriptor in the first release, but for `command`, which excludes the others.
extends: vllm
protocol: openai-chat
base_url: http://127.0.0.1:9/v1
base_url_env: OWN_BASE_URL
domains: [example.com]
api_key_env: [OWN_KEY, OTHER_KEY]
api_key_header: x-key
api_key_optional: true
bearer_token_env: OWN_TOKEN
headers: {x-team: a}
extra: {top_k: 1}
outputs: [json_schema, tool, json, text]
models: {plain: {outputs: [tool], tool_needs: {reasoning_effort: none}}}
max_tokens: 100
max_tokens_field: max_tokens
reasoning_is_unbounded: false
tool_choice: required
spaces_in_tool_fields: true
drop_schema_keywords: [description]
batch: false
prices: {plain: {input: 1, output: 2}}
