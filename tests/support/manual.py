"""Shares the manual's command blocks among the tests that run them.

`manual.py TEST [PAGE]` prints a test's commands, as a script that stops at the first failure.
`manual.py --audit FOLDER` lists the blocks of a checkout that no test would run, and exits with 1.
"""
import pathlib, re, shutil, sys

MARK = '# needs a GPU'
NOT_COMMANDS = {'c', 'c++', 'fortran', 'cmake', 'toml', 'json', 'diff', 'text'}
WITH_SERVERS = {'install', 'mpi', 'projects', 'remote', 'slurm'}
BLOCK = re.compile(r'^ *```(\S*)\n(.*?)^ *```$|(?<=\n\n)((?:    [^\n]*\n)+)', re.M | re.S)


def blocks(checkout):
    for page in [checkout / 'README.md', checkout / 'benches/README.md', *sorted(checkout.glob('docs/*.md'))]:
        for found in BLOCK.finditer(page.read_text()):
            yield page, found[1], found[2] or found[3] or ''


def commands(kind, text):
    text = text.replace('\\\n', '')
    if kind == 'sh':
        return [line for line in text.splitlines() if line.strip() and not line.startswith('#')]
    found = []
    for step in re.split(r'^\$ ', text, flags=re.M)[1:]:
        typed = re.findall(r'^\(gdb\) (.*\n)', step, re.M)
        found.append(step.split('\n')[0] + (f" <<'END'\n{''.join(typed)}END" if typed else ''))
    return found


def test_of(page, text):
    for sign, test in [('linux-x86_64.tar', 'archive'), ('cargo install', 'cargo'), ('cargo ', 'checkout')]:
        if sign in text:
            return f'install/{test}'
    if page.stem == 'tutorial':
        return 'tools/tutorial'
    return 'tools/manual' if page.stem in WITH_SERVERS else 'tools/manual-compilers'


def is_command(line):
    word = line.split()[0]
    return bool(shutil.which(word) or re.match(r'\$$|\./|[A-Z_]+=|(cd|export|cargo)$', word))


def fault(kind, text):
    if kind is None:
        return is_command(text) and 'is indented, so no test runs it; fence it as sh'
    if kind not in ('sh', 'console'):
        return kind not in NOT_COMMANDS and f"is fenced as '{kind}', which no test runs"
    if kind == 'console' and not text.startswith('$ '):
        return "does not start with '$ ', so no test runs it"


if sys.argv[1] == '--audit':
    faults = [f'{page}: "{text.strip().splitlines()[0]}" {fault(kind, text)}'
              for page, kind, text in blocks(pathlib.Path(sys.argv[2])) if fault(kind, text)]
    sys.exit('\n'.join(faults) or None)

for page, kind, text in blocks(pathlib.Path(__file__).resolve().parents[2]):
    if kind in ('sh', 'console') and test_of(page, text) == sys.argv[1] and sys.argv[2:] in ([], [page.stem]):
        for command in commands(kind, text):
            if MARK not in command:
                print(f'{{ {command}\n}} || fail "a command of {page.name} failed, above"')
