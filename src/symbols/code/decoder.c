#include "src/symbols/code/decoder.h"

int decoder_machine(const struct dso *dso)
{
	GElf_Ehdr header;

	return gelf_getehdr(dso->file.elf, &header) ? header.e_machine : EM_NONE;
}

bool decoder_open(const struct dso *dso, csh *decoder)
{
	int machine = decoder_machine(dso);

	if (machine == EM_AARCH64)
		return cs_open(CS_ARCH_ARM64, CS_MODE_ARM, decoder) == CS_ERR_OK;
	return (machine == EM_X86_64 || machine == EM_386) &&
	       cs_open(CS_ARCH_X86, machine == EM_386 ? CS_MODE_32 : CS_MODE_64, decoder) == CS_ERR_OK;
}
