//! Faults in the arguments, in the form of any other error.

use clap::error::{ContextKind, ContextValue, ErrorKind};

use crate::Error;

/// Prints help and exits, if that is what `error` stands for.
pub(super) fn explain(error: &clap::Error) -> Error {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    if error.kind() == ErrorKind::MissingRequiredArgument
        && let Some(ContextValue::Strings(missing)) = error.get(ContextKind::InvalidArg)
    {
        let missing = Vec::from_iter(missing.iter().map(|argument| in_words(argument)));
        return Error::usage(format!("this command needs {}", missing.join(", and ")))
            .with_hint("'--help' has examples");
    }
    // clap's paragraphs are the cause, then a tip or the usage line.
    let rendered = error.to_string();
    let mut paragraphs = rendered
        .trim_start_matches("error: ")
        .split("\n\n")
        .map(|paragraph| paragraph.split_whitespace().collect::<Vec<_>>().join(" "));
    let (cause, hint) = (paragraphs.next().unwrap_or_default(), paragraphs.next());
    let hint = hint.as_deref().unwrap_or("try '--help'").trim_start_matches("tip: ");
    Error::usage(cause).with_hint(hint)
}

/// clap writes a choice of arguments as `<A|B>`.
fn in_words(argument: &str) -> String {
    match argument.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) {
        Some(choices) if choices.contains('|') => choices.replace('|', " or "),
        _ => argument.to_owned(),
    }
}
