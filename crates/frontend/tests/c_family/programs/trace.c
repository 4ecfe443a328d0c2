/* Markers that print their arguments. */
#include <stdio.h>

static const void *variable;

static void print_type(int code) {
  static const char *const names[] = {"other", "pointer", "bool", "I8",  "U8",  "I16",
                                      "U16",   "I32",     "U32",  "I64", "U64", "F32",
                                      "F64",   "F80",     "C32",  "C64", "C80"};
  printf("%s%s", names[code & 0xff], code & 0x100 ? "[]" : "");
}

#ifdef __cplusplus
extern "C" {
#endif

void __gangway_mark_value(int site, int slot, long long value) {
  printf("value %d.%d = %lld\n", site, slot, value);
}

void __gangway_mark_operand(int site, int index, const void *address, size_t bytes, int type) {
  variable = address;
  printf("operand %d.%d %zu bytes ", site, index, bytes);
  print_type(type);
  puts(address ? "" : ", no address");
}

void __gangway_mark_section(int site, int index, const void *base, int through_pointer,
                            long long lower, long long count, size_t bytes, int type) {
  printf("  section %lld:%lld of %zu bytes ", lower, count, bytes);
  print_type(type);
  if (!base || !variable)
    puts(through_pointer ? ", through a pointer" : "");
  else if (through_pointer)
    puts(base == *(void *const *)variable ? ", through the variable" : ", elsewhere");
  else
    puts(base == variable ? ", in the variable" : ", elsewhere");
}

void __gangway_mark_begin(int site) { printf("begin %d\n", site); }
void __gangway_mark_end(int site) { printf("end %d\n", site); }
void __gangway_mark_end_scope(int *site) { printf("end %d with its scope\n", *site); }

#ifdef __cplusplus
}
#endif
