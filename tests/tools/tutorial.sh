# Makes the tutorial's edits and runs its commands, on the emulator and with a small plate.
. "$SUPPORT/tools.sh"
cp "$CHECKOUT/docs/tutorial/jacobi.c" .
python3 - "$CHECKOUT/docs/tutorial.md" <<'END'
import re, subprocess, sys

def edit(lines):
    old, new = (''.join(line[1:] + '\n' for line in lines if line[0] != other) for other in '+-')
    source = open('jacobi.c').read()
    assert source.count(old) == 1, old
    open('jacobi.c', 'w').write(source.replace(old, new))

def run(command, shown):
    command = command.replace('4096 200', '64 100').replace(' -acc', ' -acc --device=emulator')
    ran = subprocess.run(command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert (ran.returncode != 0) == (': error: ' in shown), f'{command}\n{ran.stdout}'
    # These lines are the same at any size, and on any device.
    for line in re.findall(r'^ *(sweep 100.*|jacobi\.c:\d+:(?! loop).*|#pragma.*)', shown, re.M):
        assert line in ran.stdout, f'{command} did not say: {line}\n{ran.stdout}'

blocks = re.findall(r'^```(diff|console)\n(.*?)^```', open(sys.argv[1]).read(), re.M | re.S)
assert len(blocks) > 10
for kind, text in blocks:
    if kind == 'diff':
        edit(text.splitlines())
    else:
        for step in re.split(r'^\$ ', text, flags=re.M)[1:]:
            run(*step.split('\n', 1))
END
has jacobi.html 'Timeline'
