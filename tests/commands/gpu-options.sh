cp "$SUPPORT/sum.c" .
gwcc -acc -gpu=keep -c sum.c
has sum.sm_50.ptx '^\.target sm_50'
lacks sum.sm_50.ptx '\.loc'

gwcc -acc -gpu=cc80,lineinfo,maxregcount:40,keep -c sum.c
has sum.sm_80.ptx '^\.target sm_80'
has sum.sm_80.ptx '\.loc'
has sum.sm_80.ptx '\.maxnreg 40'

gwcc -ta=tesla:cc35 -fast -Munroll -Kieee -tp=px -c sum.c 2>messages
has messages "^gwcc: warning: 'cc35'.* 5\.0"
