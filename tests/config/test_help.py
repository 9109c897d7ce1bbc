from click.testing import CliRunner

from kbcrawler.cli.main import COMMANDS, main


def test_each_command_has_one_whole_line_under_its_heading():
    shown = CliRunner().invoke(main, ["--help"], terminal_width=78).output
    for heading, commands in COMMANDS.items():
        lines = shown.partition(f"\n{heading}:\n")[2].partition("\n\n")[0].splitlines()
        expected = [[name, summary] for name, (_, summary) in commands.items()]
        assert [line.split(maxsplit=1) for line in lines] == expected


def test_each_command_explains_every_option():
    for name in main.list_commands(None):
        command = main.get_command(None, name)
        options = [p for p in command.params if p.param_type_name == "option"]
        assert command.help and all(option.help for option in options), name
