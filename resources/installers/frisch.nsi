; The Windows installer. It installs for one user, and so needs no administrator. build.py defines the inputs.

; Only some builds of NSIS can make a 64-bit installer. Frisch itself is 64-bit either way.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
  Target amd64-unicode
!else
  Target x86-unicode
!endif
SetCompressor /SOLID lzma
ManifestDPIAware true
RequestExecutionLevel user
Name "Frisch"
OutFile "${INSTALLER}"
InstallDir "$LOCALAPPDATA\Programs\Frisch"

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WordFunc.nsh

!define WINDOW "$INSTDIR\frisch-gui.exe"
!define UNINSTALLER "$INSTDIR\uninstall-frisch.exe"
!define PROJECT_TYPE "Software\Classes\Frisch.Project"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\Frisch"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEPAGE_TEXT "This installs Frisch ${VERSION} for you alone, with an entry in the Start menu and \
  the frisch command. Your projects will open on a double click."
!define MUI_FINISHPAGE_RUN "${WINDOW}"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Windows will not let a running program be opened for writing.
!macro WaitUntilClosed program
  ${DoWhile} ${FileExists} "${program}"
    ClearErrors
    FileOpen $0 "${program}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    MessageBox MB_RETRYCANCEL "Frisch is running. Save your work and close it, then press Retry." /SD IDCANCEL IDRETRY +2
    Abort
  ${Loop}
!macroend

!macro RemoveProgram
  !insertmacro WaitUntilClosed "${WINDOW}"
  !insertmacro WaitUntilClosed "$INSTDIR\frisch.exe"
  Delete "${WINDOW}"
  Delete "$INSTDIR\frisch.exe"
  RMDir /r "$INSTDIR\_internal"
!macroend

; Add our folder to the user's PATH, for a sign of +, or take it out, for -.
; NSIS reads a value that is too long for it as empty, and writing that back would wipe the PATH.
!macro EditPath sign
  ReadRegStr $0 HKCU Environment Path
  StrLen $1 "$0;$INSTDIR;"
  System::Call 'advapi32::RegGetValueW(p 0x80000001, w "Environment", w "Path", i 0x1000FFFF, p 0, p 0, *i 0 r2)'
  IntOp $2 $2 / 2
  IntOp $3 ${NSIS_MAX_STRLEN} - 1
  ${If} $1 >= $3
  ${OrIf} $2 >= $3
    MessageBox MB_OK "Your PATH is too long to edit safely. The frisch command is in $INSTDIR." /SD IDOK
  ${Else}
    ${WordAdd} "$0" ";" "${sign}$INSTDIR" $0
    WriteRegExpandStr HKCU Environment Path "$0"
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
  ${EndIf}
!macroend

Section
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${FOLDER}\*"
  WriteUninstaller "${UNINSTALLER}"
  SetOutPath "$DOCUMENTS"
  CreateShortcut "$SMPROGRAMS\Frisch.lnk" "${WINDOW}"

  WriteRegStr HKCU "Software\Classes\.frisch" "" "Frisch.Project"
  WriteRegStr HKCU "${PROJECT_TYPE}" "" "Frisch project"
  WriteRegStr HKCU "${PROJECT_TYPE}\DefaultIcon" "" "${WINDOW},0"
  WriteRegStr HKCU "${PROJECT_TYPE}\shell\open\command" "" '"${WINDOW}" "%1"'
  ${RefreshShellIcons}
  !insertmacro EditPath +

  WriteRegStr HKCU "${LISTING}" DisplayName "Frisch"
  WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${LISTING}" DisplayIcon "${WINDOW}"
  WriteRegStr HKCU "${LISTING}" UninstallString '"${UNINSTALLER}"'
  WriteRegDWORD HKCU "${LISTING}" NoModify 1
  WriteRegDWORD HKCU "${LISTING}" NoRepair 1
SectionEnd

; Settings and recovery files stay: they may hold unsaved work.
Section Uninstall
  !insertmacro RemoveProgram
  Delete "${UNINSTALLER}"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\Frisch.lnk"
  DeleteRegKey HKCU "Software\Classes\.frisch"
  DeleteRegKey HKCU "${PROJECT_TYPE}"
  DeleteRegKey HKCU "${LISTING}"
  ${RefreshShellIcons}
  !insertmacro EditPath -
SectionEnd
