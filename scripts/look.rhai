// Search, zoom and look: what `probe ask` does when it has no LLM.
// It finds one moment, by quoted speech or else by picture, and asks the VLM about one frame of it.

let quoted = regex_find(#"["“]([^"”]+)["”]"#, question);
let spoken = if quoted == () { [] } else { find_times(quoted[1]) };
let moment = if spoken.len() > 0 { spoken[0] } else { search_in_shots(quoted?[1] ?? question, 1)[0] };

let letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
let prompt = question;
for (option, i) in options {
    prompt += `${"\n"}${letters[i]}. ${option}`;
}
if options.len() > 0 {
    prompt += "\nAnswer with the letter.";
}
let reply = vlm_query(prompt, zoom(moment, 0, 1));
let letter = regex_find(#"\b[A-Z]\b"#, reply);
final_answer(if options.len() > 0 && letter != () { letter[0] } else { reply }, [moment]);
