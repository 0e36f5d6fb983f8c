$env.config.show_banner = false
$env.PROMPT_COMMAND = ""
$env.PROMPT_COMMAND_RIGHT = ""
$env.PROMPT_INDICATOR = "> "
