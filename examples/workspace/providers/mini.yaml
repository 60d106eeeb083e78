# mini-swe-agent (pip install mini-swe-agent), for models such as mini/openai/gpt-6.1-terra.
command: [python3, run_mini.py]
workspace: true
needs: [run_mini.py]
max_cost: 2
