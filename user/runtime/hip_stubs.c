/*
 * The compiler gives each kernel a handle: a word of data whose symbol is the kernel's name. In a
 * stripped file the name is still in the constructor's call
 *
 *     __hipRegisterFunction(module, handle, name, name, ...)
 */
#include "runtime/hip_stubs.h"

#include "probe/decode.h"
#include "target/symbols.h"

#define MAX_SETUP_INSTRUCTIONS 16

struct hip_stubs {
    const struct process *process;
    GHashTable *symbols;       /* object -> (address -> name) */
    GHashTable *registrations; /* the same, from the code */
};

static GHashTable *new_table_of_tables(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
}

struct hip_stubs *hip_stubs_new(const struct process *process)
{
    struct hip_stubs *stubs = g_new(struct hip_stubs, 1);

    *stubs = (struct hip_stubs){process, new_table_of_tables(), new_table_of_tables()};
    return stubs;
}

void hip_stubs_free(struct hip_stubs *stubs)
{
    g_hash_table_unref(stubs->symbols);
    g_hash_table_unref(stubs->registrations);
    g_free(stubs);
}

static void index_symbols(const struct object *object, GHashTable *names)
{
    const GArray *symbols = object_symbols(object, SYMBOLS_ALL);

    for (guint i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);

        if (!symbol->is_function && symbol->size == sizeof(uint64_t))
            g_hash_table_insert(names, GSIZE_TO_POINTER(symbol->address), (void *)symbol->name);
    }
}

/* Indexed by a register's distance from RAX; 0 stands for unknown. */
struct known_registers {
    uint64_t values[ZYDIS_REGISTER_R15 - ZYDIS_REGISTER_RAX + 1];
};

static uint64_t *value_of(struct known_registers *known, ZydisRegister reg)
{
    bool general = reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15;

    return general ? &known->values[reg - ZYDIS_REGISTER_RAX] : NULL;
}

static void track_constants(struct known_registers *known, const struct instruction *instruction)
{
    const ZydisDecodedOperand *source = &instruction->operands[1];
    uint64_t *into = value_of(known, operand_register(&instruction->operands[0]));
    const uint64_t *from = value_of(known, operand_register(source));
    uint64_t value = 0;

    if (instruction->info.mnemonic == ZYDIS_MNEMONIC_LEA && source->mem.base == ZYDIS_REGISTER_RIP)
        value = instruction_end(instruction) + source->mem.disp.value;
    else if (instruction->info.mnemonic == ZYDIS_MNEMONIC_MOV && from)
        value = *from;
    else if (instruction->info.mnemonic == ZYDIS_MNEMONIC_MOV &&
             source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        value = source->imm.value.u;
    if (into && instruction->operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        *into = value;
}

/* Follows the setup of a call, from an instruction that loads its second argument. */
static void read_registration(const struct object *object, struct code code, uint64_t at,
                              GHashTable *names)
{
    struct known_registers known = {0};
    struct instruction instruction;

    for (int i = 0;; i++, at = instruction_end(&instruction)) {
        if (i == MAX_SETUP_INSTRUCTIONS || !decode(code, at, &instruction))
            return;
        if (instruction_transfers_control(&instruction))
            break;
        track_constants(&known, &instruction);
    }

    uint64_t name_address = *value_of(&known, ZYDIS_REGISTER_RDX);
    const char *name = name_address ? object_string(object, name_address) : NULL;

    if (name && *name && instruction.info.mnemonic == ZYDIS_MNEMONIC_CALL &&
        name_address == *value_of(&known, ZYDIS_REGISTER_RCX))
        g_hash_table_insert(names, GSIZE_TO_POINTER(*value_of(&known, ZYDIS_REGISTER_RSI)),
                            (void *)name);
}

static bool is_handle_address(const struct object *object, struct code code, uint64_t address)
{
    /* Rules out nearly all candidates before the slower decoding. */
    return address % sizeof(uint64_t) == 0 && address > code.address + code.size &&
           object_bytes(object, address).size;
}

static void index_registrations(const struct object *object, GHashTable *names)
{
    static const struct {
        const char *opcode;
        bool relative;
    } loads_of_rsi[] = {{"\x48\x8d\x35", true}, {"\xbe", false}, {"\x48\xbe", false}};
    g_autoptr(GArray) segments = object_code(object);

    for (guint i = 0; i < segments->len * G_N_ELEMENTS(loads_of_rsi); i++) {
        struct code code = g_array_index(segments, struct code, i / G_N_ELEMENTS(loads_of_rsi));
        const char *opcode = loads_of_rsi[i % G_N_ELEMENTS(loads_of_rsi)].opcode;
        bool relative = loads_of_rsi[i % G_N_ELEMENTS(loads_of_rsi)].relative;
        size_t length = strlen(opcode) + sizeof(int32_t);

        for (uint64_t at = code.address; code_find(code, opcode, &at); at++) {
            int32_t operand;

            if (code.address + code.size - at < length)
                break;
            memcpy(&operand, code.bytes + (at - code.address) + strlen(opcode), sizeof(operand));
            if (is_handle_address(object, code, operand + (relative ? at + length : 0)))
                read_registration(object, code, at, names);
        }
    }
}

static const char *look_up(GHashTable *cache, const struct object *object, uint64_t address,
                           void (*build)(const struct object *, GHashTable *))
{
    GHashTable *names = g_hash_table_lookup(cache, object);

    if (!names) {
        names = g_hash_table_new(NULL, NULL);
        build(object, names);
        g_hash_table_insert(cache, (void *)object, names);
    }
    return g_hash_table_lookup(names, GSIZE_TO_POINTER(address));
}

const char *hip_stubs_name(struct hip_stubs *stubs, uint32_t image, uint64_t handle)
{
    /* The oldest module is the right one: any that took its place later was seen to register. */
    const struct module *module = process_module_at(stubs->process, image, handle);

    if (!module)
        return NULL;
    return look_up(stubs->symbols, module->object, handle - module->bias, index_symbols)
               ?: look_up(stubs->registrations, module->object, handle - module->bias,
                          index_registrations);
}
