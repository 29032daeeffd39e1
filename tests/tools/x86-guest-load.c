/* load MODULE PARAMETERS: insmod for a module that uses symbols which the kernel
 * does not export, by filling them in from /proc/kallsyms. For the guest only. */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 3 || getppid() != 1 || access("/x86-guest", F_OK))
		errx(2, "only for the init of x86-guest");
	int fd = open(argv[1], O_RDONLY);
	size_t size = (size_t)lseek(fd, 0, SEEK_END);
	char *file = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	FILE *kallsyms = fopen("/proc/kallsyms", "r");
	if (file == MAP_FAILED || !kallsyms || !hcreate(4096))
		err(1, "%s", argv[1]);

	Elf64_Shdr *sections = (void *)(file + ((Elf64_Ehdr *)file)->e_shoff), *table = sections;
	while (table->sh_type != SHT_SYMTAB)
		table++;
	Elf64_Sym *symbols = (void *)(file + table->sh_offset);
	char *names = file + sections[table->sh_link].sh_offset;
	for (size_t i = 1; i < table->sh_size / sizeof *symbols; i++)
		if (symbols[i].st_shndx == SHN_UNDEF)
			hsearch((ENTRY){ names + symbols[i].st_name, symbols + i }, ENTER);

	/* A line is 16 digits, a space, the type, a space and the name. Globals win. */
	for (char line[1024]; fgets(line, sizeof line, kallsyms);) {
		ENTRY *wanted = hsearch((ENTRY){ strtok(line + 19, "\t\n"), NULL }, FIND);
		Elf64_Sym *symbol = wanted ? wanted->data : NULL;
		if (symbol && (symbol->st_shndx == SHN_UNDEF || line[17] < 'a')) {
			symbol->st_shndx = SHN_ABS;
			sscanf(line, "%lx", &symbol->st_value);
		}
	}
	if (syscall(SYS_init_module, file, size, argv[2]))
		err(1, "%s", argv[1]);
	return 0;
}
