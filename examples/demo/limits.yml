- hosts: localhost
  gather_facts: false
  tasks:
    - name: Keep one user from filling the login node with processes
      ansible.builtin.copy:
        dest: /etc/security/limits.d/login-node.conf
        content: "* hard nproc 4096\n"
        mode: "0644"
