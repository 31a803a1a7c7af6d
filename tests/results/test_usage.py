"""The notes on a server's token counts."""

from standin import Raw, completion


def test_a_token_count_below_the_words_names_the_shortest_such_prompt(cli, server):
    server.answer = lambda call: Raw(200, completion("openai", "1", tokens=len(call.prompt.split()) // 2))
    ran = cli(f"scale --dataset en-spelling --env full --n 4,40,80 --trials 2 {server.flags()}")
    # Prompts of under 200 words, as those with 4 options are, are not checked.
    shortest = min(words for words in (len(call.prompt.split()) for call in server.calls) if words >= 200)
    assert "for 4 prompts the server reports fewer tokens than there are words" in ran.text
    assert f"The shortest of them has {shortest} words, and was reported as {shortest // 2} tokens." in ran.text
