// The types of the user's variables. `src/debug_types.rs` declares these functions.

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/GlobalVariable.h>

using namespace llvm;

// A variable, or a member of a record.
struct Named {
  const char *name;
  size_t length;
  const DIType *type;
  int64_t offset, bytes;
};

struct Bounds {
  int64_t lower, count;
  bool has_lower, has_count;
};

static bool isPointer(const DIType *type) { return type->getTag() == dwarf::DW_TAG_pointer_type; }
static bool isReference(const DIType *type) {
  return type->getTag() == dwarf::DW_TAG_reference_type || type->getTag() == dwarf::DW_TAG_rvalue_reference_type;
}

static const DIType *plain(const DIType *type) {
  while (isa_and_nonnull<DIDerivedType>(type) && !isPointer(type) && !isReference(type))
    type = cast<DIDerivedType>(type)->getBaseType();
  return type;
}

static Named named(StringRef name, const DIType *type, int64_t offset, int64_t bits) {
  type = plain(type);
  return {name.data(), name.size(), type, offset, int64_t(bits || !type ? bits : type->getSizeInBits()) / 8};
}

extern "C" {

// A COMMON block holds several variables.
bool gw_stored_variable(Value *storage, size_t index, Named *out) {
  if (auto *global = dyn_cast<GlobalVariable>(storage)) {
    SmallVector<DIGlobalVariableExpression *> all;
    global->getDebugInfo(all);
    if (index >= all.size())
      return false;
    int64_t offset = 0;
    all[index]->getExpression()->extractIfOffset(offset);
    *out = named(all[index]->getVariable()->getName(), all[index]->getVariable()->getType(), offset, 0);
    return true;
  }
  auto declares = findDVRDeclares(storage);
  if (index || declares.empty())
    return false;
  *out = named(declares[0]->getVariable()->getName(), declares[0]->getVariable()->getType(), 0, 0);
  return true;
}

// 0: other; 1: pointer; 2: reference; 3: array; 4: array behind a descriptor; 5: record.
uint32_t gw_type_kind(const DIType *type) {
  if (isPointer(type) || isReference(type))
    return isPointer(type) ? 1 : 2;
  auto *composite = dyn_cast<DICompositeType>(type);
  if (!composite || type->getTag() == dwarf::DW_TAG_enumeration_type)
    return 0;
  return type->getTag() != dwarf::DW_TAG_array_type ? 5 : composite->getRawDataLocation() ? 4 : 3;
}

uint64_t gw_type_bytes(const DIType *type) { return type->getSizeInBits() / 8; }

const DIType *gw_type_inner(const DIType *type) {
  if (auto *derived = dyn_cast<DIDerivedType>(type))
    return plain(derived->getBaseType());
  return isa<DICompositeType>(type) ? plain(cast<DICompositeType>(type)->getBaseType()) : nullptr;
}

// What is no data member has no bytes.
bool gw_type_member(const DIType *type, size_t index, Named *out) {
  auto *composite = dyn_cast<DICompositeType>(type);
  if (!composite || index >= composite->getElements().size())
    return false;
  auto *member = dyn_cast_or_null<DIDerivedType>(composite->getElements()[index]);
  *out = member && !member->isStaticMember()
             ? named(member->getName(), member->getBaseType(), member->getOffsetInBits() / 8, member->getSizeInBits())
             : Named{};
  return true;
}

bool gw_type_bounds(const DIType *type, size_t index, Bounds *out) {
  auto *composite = dyn_cast<DICompositeType>(type);
  if (!composite || index >= composite->getElements().size())
    return false;
  *out = {};
  if (auto *range = dyn_cast_or_null<DISubrange>(composite->getElements()[index])) {
    auto *lower = dyn_cast_if_present<ConstantInt *>(range->getLowerBound());
    auto *count = dyn_cast_if_present<ConstantInt *>(range->getCount());
    *out = {lower ? lower->getSExtValue() : 0, count ? count->getSExtValue() : 0, bool(lower), bool(count)};
  }
  return true;
}
}
