#include "src/symbols/code/decoder.h"

#include <elf.h>
#include <stdlib.h>

#ifdef HAVE_CAPSTONE
#include <capstone.h>

#include "src/base/alloc.h"
#include "src/symbols/shared_library.h"

#define QUOTED(word) #word
#define DIGITS(number) QUOTED(number)
#define FUNCTION(name, why) ((__typeof__(name) *)shared_library_function(&capstone, #name, why))

/* It is loaded when it is first needed, since relocating its tables takes 3 MB of every process that links it. */
static const struct shared_library capstone = { "libcapstone.so." DIGITS(CS_API_MAJOR),
	                                        "capstone " DIGITS(CS_API_MAJOR) };

struct decoder {
	csh handle;
	cs_insn *instruction;
	struct decoded_instruction decoded;
	__typeof__(cs_disasm_iter) *decode;
	__typeof__(cs_free) *free_instructions;
	__typeof__(cs_close) *close;
};

struct decoder *decoder_open(int machine, struct error *why)
{
	cs_mode mode = machine == EM_AARCH64 ? CS_MODE_ARM : machine == EM_386 ? CS_MODE_32 : CS_MODE_64;
	__typeof__(cs_open) *open_handle = FUNCTION(cs_open, why);
	csh handle = 0;

	if (!open_handle) {
		error_prefix(why, "there is no disassembler");
		return NULL;
	}
	if ((machine != EM_AARCH64 && machine != EM_X86_64 && machine != EM_386) ||
	    open_handle(machine == EM_AARCH64 ? CS_ARCH_ARM64 : CS_ARCH_X86, mode, &handle) != CS_ERR_OK) {
		error_set(why,
		          "only x86 and AArch64 can be disassembled; see its hot lines with pfmtop profile --by line");
		return NULL;
	}
	struct decoder decoder = { handle, alloc_check(FUNCTION(cs_malloc, why)(handle)),
		                   .decode = FUNCTION(cs_disasm_iter, why), .free_instructions = FUNCTION(cs_free, why),
		                   .close = FUNCTION(cs_close, why) };

	return alloc_copy(&decoder, sizeof decoder);
}

void decoder_close(struct decoder *decoder)
{
	decoder->free_instructions(decoder->instruction, 1);
	decoder->close(&decoder->handle);
	free(decoder);
}

const struct decoded_instruction *decoder_read(struct decoder *decoder, const uint8_t *code, size_t size,
                                               uint64_t address)
{
	cs_insn *found = decoder->instruction;

	if (!decoder->decode(decoder->handle, &code, &size, &address, found))
		return NULL;
	decoder->decoded = (struct decoded_instruction){ found->address, found->size, found->bytes, found->mnemonic,
		                                         found->op_str };
	return &decoder->decoded;
}

#else

struct decoder *decoder_open(int machine, struct error *why)
{
	error_set(why,
	          "this pfmtop was built without a disassembler; install libcapstone-dev (capstone-devel on Fedora "
	          "and RHEL), and configure and build pfmtop again");
	return NULL;
}

void decoder_close(struct decoder *decoder)
{
}

const struct decoded_instruction *decoder_read(struct decoder *decoder, const uint8_t *code, size_t size,
                                               uint64_t address)
{
	return NULL;
}

#endif

bool decoder_try(struct error *why)
{
	struct decoder *decoder = decoder_open(EM_X86_64, why);

	if (!decoder)
		return false;
	decoder_close(decoder);
	return true;
}
