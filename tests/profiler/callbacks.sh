# OpenACC's profiling interface, from a library of ACC_PROFLIB and from the program itself.
cat >tool.c <<'END'
#include <acc_prof.h>
#include <assert.h>
#include <stdio.h>
static const char *names[] = {"", "init(", ")", "shutdown(", ")", "exit", "create", "delete", "alloc",
  "free", "enter(", ")", "leave(", ")", "update(", ")", "compute(", ")", "launch(", ")", "upload(", ")",
  "download(", ")", "wait(", ")"};
static void show(acc_prof_info *about, acc_event_info *event, acc_api_info *api) {
  acc_event_t type = about->event_type;
  assert(type == event->event_type && about->valid_bytes == sizeof *about && api->valid_bytes == sizeof *api);
  if (*names[type] == ')') assert(event->other_event.tool_info == names[type - 1]);
  else event->other_event.tool_info = (void *)names[type];
  if ((type == acc_ev_wait_start || type == acc_ev_wait_end) && event->other_event.implicit) return;
  printf("%s", names[type]);
  if (type == acc_ev_enqueue_upload_start || type == acc_ev_enqueue_download_start)
    printf("%s,%zu", event->data_event.var_name, event->data_event.bytes);
  if (type == acc_ev_enqueue_launch_start) printf("%.6s", event->launch_event.kernel_name);
  if (type == acc_ev_wait_start) printf("%zd", about->async);
  if (type == acc_ev_compute_construct_start)
    printf("%s:%d,%s,%d,%d", about->src_file, about->line_no, about->func_name,
           event->other_event.parent_construct == acc_construct_kernels, about->device_type == acc_device_emulator);
  printf(" ");
}
void acc_register_library(acc_prof_reg add, acc_prof_reg remove, acc_prof_lookup_func lookup) {
  assert(remove && lookup("acc_get_device_type") && !lookup("printf"));
  for (int type = acc_ev_none + 1; type < acc_ev_last; type++) add((acc_event_t)type, show, acc_reg);
}
END
cat >main.c <<'END'
#include <openacc.h>
int main(void) {
  static int a[10];
#pragma acc data copyin(a)
  {
#pragma acc kernels async(2)
    for (int i = 0; i < 10; i++) a[i] += i;
#pragma acc wait(2)
#pragma acc update self(a[2:3])
  }
  acc_free(acc_malloc(8));
  acc_shutdown(acc_get_device_type());
}
END
expected='init( ) enter( alloc create upload(a,40 ) ) compute(main.c:6,main,1,1 enter( ) launch(main_7 ) leave( ) )
wait(2 ) update( download(a[2:3],12 ) ) leave( delete free ) alloc free shutdown( ) exit'
gwcc -acc -Wall -Wextra -Werror -pedantic -shared -fPIC tool.c -o tool.so
gwcc -acc --device=emulator main.c -o plain
equal "$(ACC_PROFLIB=./tool.so ./plain | xargs)" "$(xargs <<<"$expected")"
gwcc -acc --device=emulator main.c tool.c -o linked
equal "$(./linked | xargs)" "$(xargs <<<"$expected")"
ACC_PROFLIB='./tool.so;./none.so' refused 'cannot load a library of ACC_PROFLIB: ./none.so' ./plain
ACC_PROFLIB=libm.so.6 refused 'libm.so.6, of ACC_PROFLIB, has no acc_register_library' ./plain

cat >toggles.cpp <<'END'
#include <acc_prof.h>
#include <cstdio>
template <char C> void say(acc_prof_info *, acc_event_info *, acc_api_info *) { std::putchar(C); }
static void run() {
#pragma acc serial
  {}
  std::putchar('.');
}
int main() {
  const acc_event_t start = acc_ev_compute_construct_start, end = acc_ev_compute_construct_end;
  run();
  acc_prof_register(start, say<'a'>, acc_reg), acc_prof_register(start, say<'b'>, acc_reg);
  acc_prof_register(end, say<'A'>, acc_reg), acc_prof_register(end, say<'B'>, acc_reg);
  acc_prof_register(start, say<'a'>, acc_reg), run();
  acc_prof_unregister(start, say<'a'>, acc_reg), acc_prof_unregister(end, say<'B'>, acc_toggle), run();
  acc_prof_unregister(start, say<'a'>, acc_reg), acc_prof_unregister(end, 0, acc_toggle), run();
  acc_prof_unregister(acc_ev_none, 0, acc_toggle_per_thread), run();
  acc_prof_register(acc_ev_none, 0, acc_toggle_per_thread), acc_prof_register(end, 0, acc_toggle), run();
  acc_prof_unregister(acc_ev_none, 0, acc_toggle), run();
}
END
gwcxx -acc --device=multicore toggles.cpp -o toggles
equal "$(./toggles)" '.abBA.abA.b..bA..'
